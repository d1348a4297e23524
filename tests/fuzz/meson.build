# Each name is one libFuzzer program, fuzz_NAME.c, with its seeds in corpus/NAME.
fuzz_targets = [
  'change',
  'codec',
  'config',
  'db_csv',
  'fastfabric',
  'hostlist',
  'ibnetdiscover',
  'json_snapshot',
  'load',
  'marks',
  'name_map',
  'opa_snapshot',
  'plan',
  'port_report',
  'ports_file',
  'request',
  'root_list',
  'selection',
  'smdb',
  'subnet_lst',
  'sweep',
  'table_dump',
  'thresholds_file',
  'typed_text',
  'wire',
]
fuzz_uses = [analysis, daemon]
if opamgt_library.found()
  fuzz_targets += 'opa_records'
  fuzz_uses += opamgt
endif

# Without the option they are only declared, so that the linter knows how to compile them.
fuzz_support = static_library('fuzz', 'fuzz.c', dependencies: formats, build_by_default: false)
foreach name : fuzz_targets
  if get_option('fuzz')
    executable('fuzz_' + name, 'fuzz_' + name + '.c', link_with: [fuzz_support, scene],
      link_args: '-fsanitize=fuzzer', dependencies: fuzz_uses)
  else
    static_library('fuzz_' + name, 'fuzz_' + name + '.c', dependencies: fuzz_uses,
      build_by_default: false)
  endif
endforeach
