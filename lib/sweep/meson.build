sweep_uses = [formats, mad]
sweep = declare_dependency(
  link_with: static_library('sweep',
    'counter_pass.c', 'lid_check.c', 'io_pass.c', 'picture.c', 'presence.c', 'silence.c', 'suspects.c', 'sweeper.c', 'walk.c',
    'errands.c', 'guid_recheck.c', 'manager_pass.c', 'paths.c', 'pkey_pass.c', 'table_pass.c',
    dependencies: sweep_uses),
  dependencies: sweep_uses)
