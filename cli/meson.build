cli_sources = files(
  'client.c',
  'doctor.c',
  'fattree.c',
  'main.c',
  'options.c',
  'output.c',
  'ports.c',
  'progress.c',
  'source.c',
  'sweep.c',
  'table.c',
)
cli_dependencies = [config, libcurl, sim]
