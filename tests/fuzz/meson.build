# Each name is one libFuzzer program, fuzz_NAME.c, with its seeds in corpus/NAME.
fuzz_targets = [
  'db_csv',
  'fastfabric',
  'ibnetdiscover',
  'json_snapshot',
  'load',
  'marks',
  'name_map',
  'opa_snapshot',
  'plan',
  'port_report',
  'ports_file',
  'root_list',
  'selection',
  'smdb',
  'subnet_lst',
  'table_dump',
  'thresholds_file',
]

# Without the option they are only declared, so that the linter knows how to compile them.
fuzz_support = static_library('fuzz', 'fuzz.c', dependencies: formats, build_by_default: false)
foreach name : fuzz_targets
  if get_option('fuzz')
    executable('fuzz_' + name, 'fuzz_' + name + '.c', link_with: fuzz_support,
      link_args: '-fsanitize=fuzzer', dependencies: [analysis, sim])
  else
    static_library('fuzz_' + name, 'fuzz_' + name + '.c', dependencies: [analysis, sim],
      build_by_default: false)
  endif
endforeach
