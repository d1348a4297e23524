# These two run with the peers, which have no sanitizer runtime.
unsanitized = {'c_args': '-fno-sanitize=all', 'link_args': '-fno-sanitize=all'}
shared_module('madtap', 'madtap.c', name_prefix: '', kwargs: unsanitized,
  dependencies: [libibumad, dependency('threads'), cc.find_library('dl')])
executable('pma_floor', 'pma_floor.c', kwargs: unsanitized, dependencies: libibumad)

executable('fill_history', 'fill_history.c', dependencies: [config, sim, store])

shared_module('fake_umad', 'fake_umad.c', opamgt_library.found() ? 'fake_opamgt.c' : [],
  name_prefix: '', dependencies: [opamgt, sim],
  link_args: '-Wl,--exclude-libs,ALL')
