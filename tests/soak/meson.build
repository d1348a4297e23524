# Only for the build with ThreadSanitizer.
executable('planted_race', 'planted_race.c', 'glib_locks.c', dependencies: glib,
  build_by_default: false)
