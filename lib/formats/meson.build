formats_uses = [model, jansson]
formats = declare_dependency(
  link_with: static_library('formats',
    'json_model.c',
    'json_writer.c',
    'load.c',
    dependencies: formats_uses),
  dependencies: formats_uses)
