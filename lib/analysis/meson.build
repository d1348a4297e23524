analysis_uses = [config]
analysis = declare_dependency(
  link_with: static_library('analysis',
    'directory.c',
    'fastfabric.c',
    'health.c',
    'marks.c',
    'port_spec.c',
    'record.c',
    'selection.c',
    dependencies: analysis_uses),
  dependencies: analysis_uses)
