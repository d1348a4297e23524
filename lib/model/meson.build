model_uses = [glib, libibmad, libm]
model = declare_dependency(
  link_with: static_library('model',
    'chassis.c',
    'host.c', 'hostlist.c',
    'fabric_kind.c', 'io_unit.c', 'plan.c',
    'alert.c', 'event.c', 'lookup.c',
    'counter.c', 'error.c', 'finding.c', 'guid.c', 'manager.c', 'port.c', 'rate.c', 'reading.c',
    'snapshot.c', 'text.c', 'timeline.c',
    'opa_codes.c', 'pkeys.c', 'tables.c',
    include_directories: lib_include, dependencies: model_uses),
  include_directories: lib_include, dependencies: model_uses)
