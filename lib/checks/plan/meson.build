plan_sources = files(
  'audit.c',
  'claims.c',
  'details.c',
  'directory.c',
  'expectation.c',
  'tasks.c',
)
