cli_sources = files(
  'main.c',
  'options.c',
  'output.c',
  'source.c',
  'sweep.c',
)
cli_dependencies = [checks, formats]
