daemon_uses = [api, sim, libcurl, libevent, libsystemd]
daemon = declare_dependency(
  link_with: static_library('daemon',
    'actions.c',
    'baseline_judge.c',
    'rounds.c', 'subnet_judge.c',
    'alerts/desk.c', 'alerts/desk_actions.c', 'alerts/tracker.c',
    'delivery/courier.c', 'delivery/message.c', 'delivery/notifier.c', 'delivery/outbox.c',
    'delivery/transfers.c',
    'monitor.c',
    'service.c',
    'plan_judge.c',
    'daemon.c', 'judge.c', 'log.c', 'recorder.c', 'state_path.c', 'watch.c',
    dependencies: daemon_uses),
  dependencies: daemon_uses)
daemon_main = files('main.c')
