subnet_sources = files(
  'managers.c',
)
