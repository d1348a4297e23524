routes_sources = files(
  'balance.c',
  'credit.c',
  'dead_ports.c',
  'faults.c',
  'hop.c',
  'routes.c',
  'survey.c',
  'trace.c',
)
