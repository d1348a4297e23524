cli_sources = files(
  'fattree.c',
  'main.c',
  'options.c',
  'output.c',
  'source.c',
  'sweep.c',
)
cli_dependencies = [checks, formats, report]
