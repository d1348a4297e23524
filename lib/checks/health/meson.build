health_sources = files(
  'changes.c',
  'counters.c',
  'coverage.c',
  'error_window.c',
  'link_settings.c',
  'links.c',
)
