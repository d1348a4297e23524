formats_uses = [model, jansson, libcsv]
formats = declare_dependency(
  link_with: static_library('formats',
    'draft.c',
    'ibnetdiscover.c',
    'json_model.c',
    'json_writer.c',
    'load.c',
    'name_map.c',
    'roots.c',
    'scan.c',
    'sections.c',
    'text_file.c',
    dependencies: formats_uses),
  dependencies: formats_uses)
