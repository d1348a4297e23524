mad_uses = [model, libibumad]
mad = declare_dependency(
  link_with: static_library('mad',
    'engine.c', 'io_wire.c', 'local_port.c', 'umad_transport.c', 'wire.c',
    dependencies: mad_uses),
  dependencies: mad_uses)
