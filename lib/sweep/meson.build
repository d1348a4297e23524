sweep_uses = [formats, mad]
sweep = declare_dependency(
  link_with: static_library('sweep',
    'counter_pass.c', 'lid_check.c', 'picture.c', 'presence.c', 'silence.c', 'sweeper.c', 'walk.c',
    'manager_pass.c', 'paths.c',
    dependencies: sweep_uses),
  dependencies: sweep_uses)
