daemon_uses = [api, sim, libevent]
daemon = declare_dependency(
  link_with: static_library('daemon',
    'actions.c',
    'baseline_judge.c',
    'rounds.c', 'subnet_judge.c',
    'alert_tracker.c', 'daemon.c', 'judge.c', 'log.c', 'recorder.c', 'state_path.c', 'watch.c',
    dependencies: daemon_uses),
  dependencies: daemon_uses)
daemon_main = files('main.c')
