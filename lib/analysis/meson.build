analysis_uses = [config]
analysis = declare_dependency(
  link_with: static_library('analysis',
    'dossier.c',
    'fastfabric.c',
    'health.c',
    'marks.c',
    'plans.c',
    'port_spec.c',
    'preload.c',
    'record.c',
    'selection.c',
    dependencies: analysis_uses),
  dependencies: analysis_uses)
