# libopamgt has no pkg-config file, and its headers need libibverbs' without saying so.
opamgt_headers = get_option('opamgt_include')
opamgt_arguments = ['-DIB_STACK_OPENIB', '-isystem', opamgt_headers]
opamgt_library = cc.find_library('opamgt', required: get_option('omni_path'),
  has_headers: 'opamgt.h', header_args: opamgt_arguments)
opamgt = declare_dependency(dependencies: opamgt_library, compile_args: opamgt_arguments)

opa_sources = ['endpoint.c']
opa_uses = [mad]
if opamgt_library.found()
  opa_sources += ['images.c', 'process.c', 'reader.c', 'records.c', 'session.c', 'tls.c',
    'transport.c']
  opa_uses += [gnutls, opamgt]
else
  opa_sources += 'absent.c'
endif
opa = declare_dependency(
  link_with: static_library('opa', opa_sources, dependencies: opa_uses),
  dependencies: mad)
