drift_sources = files(
  'attributes.c',
  'cabling.c',
  'drift.c',
  'nodes.c',
  'side.c',
  'sm_changes.c',
)
