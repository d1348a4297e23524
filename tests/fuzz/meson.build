# Each name is one libFuzzer program, fuzz_NAME.c, with its seeds in corpus/NAME.
fuzz_targets = [
  'db_csv',
  'ibnetdiscover',
  'json_snapshot',
  'load',
  'name_map',
  'opa_snapshot',
  'plan',
  'port_report',
  'root_list',
  'smdb',
  'subnet_lst',
  'table_dump',
]

# Without the option they are only declared, so that the linter knows how to compile them.
fuzz_support = static_library('fuzz', 'fuzz.c', dependencies: formats, build_by_default: false)
foreach name : fuzz_targets
  if get_option('fuzz')
    executable('fuzz_' + name, 'fuzz_' + name + '.c', link_with: fuzz_support,
      link_args: '-fsanitize=fuzzer', dependencies: [report, sim])
  else
    static_library('fuzz_' + name, 'fuzz_' + name + '.c', dependencies: [report, sim],
      build_by_default: false)
  endif
endforeach
