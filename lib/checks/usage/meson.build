usage_sources = files(
  'job.c',
  'top.c',
  'usage.c',
)
