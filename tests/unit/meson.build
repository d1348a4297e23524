# One seed, so that a run can be repeated. A test program run by hand picks its own.
seeded = {'protocol': 'tap', 'timeout': 600, 'args': '--seed=R02S0123456789abcdef0123456789abcdef'}

scene = static_library('scene', 'scene.c', 'meddler.c', dependencies: daemon)
rigs = static_library('rigs', 'cabling.c', 'fattree_rig.c', dependencies: checks)

# Each name is one GLib test program, test_NAME.c.
unit_tests = [
  'alerts',
  'chassis',
  'counters',
  'drift',
  'error_window',
  'fattree',
  'fattree_properties',
  'formats',
  'history',
  'hostlist',
  'io_units',
  'load',
  'notifier',
  'omni_path',
  'plan',
  'routes',
  'server',
  'store',
  'subnet',
  'survival',
  'walk',
  'week',
  'wire',
]
foreach name : unit_tests
  test(name,
    executable('test_' + name, 'test_' + name + '.c', link_with: [scene, rigs],
      dependencies: [daemon, libcurl]),
    kwargs: seeded)
endforeach

if opamgt_library.found()
  test('opa_images', executable('test_opa_images', 'test_opa_images.c', dependencies: [opa, opamgt]),
    kwargs: seeded)
endif
