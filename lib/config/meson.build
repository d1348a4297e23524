config_uses = [opa, report, sweep, libconfuse]
config = declare_dependency(
  link_with: static_library('config', 'alerting.c', 'arguments.c', 'fabrics.c',
    'config.c', 'http.c', 'settings.c', 'thresholds_file.c',
    'token.c',
    dependencies: config_uses),
  dependencies: config_uses)
