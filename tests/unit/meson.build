# One seed, so that a run can be repeated. A test program run by hand picks its own.
seeded = {'protocol': 'tap', 'timeout': 600, 'args': '--seed=R02S0123456789abcdef0123456789abcdef'}

# Each name is one GLib test program, test_NAME.c.
unit_tests = [
  'chassis',
  'drift',
  'formats',
  'plan',
  'history',
  'routes',
]

foreach name : unit_tests
  test(name, executable('test_' + name, 'test_' + name + '.c', dependencies: daemon),
    kwargs: seeded)
endforeach

foreach name : ['fattree', 'fattree_properties']
  test(name,
    executable('test_' + name, 'test_' + name + '.c', 'fattree_rig.c', dependencies: checks),
    kwargs: seeded)
endforeach

# These tell stories on the simulator: see scene.h.
scene = static_library('scene', 'scene.c', 'meddler.c', dependencies: daemon)
scene_tests = [
  'alerts',
  'notifier',
  'week',
  'counters',
  'io_units',
  'load',
  'omni_path',
  'store',
  'subnet',
  'survival',
  'walk',
]
foreach name : scene_tests
  test(name, executable('test_' + name, 'test_' + name + '.c', link_with: scene, dependencies: daemon),
    kwargs: seeded)
endforeach

test('server',
  executable('test_server', 'test_server.c', link_with: scene, dependencies: [daemon, libcurl]),
  kwargs: seeded)

if opamgt_library.found()
  test('opa_images', executable('test_opa_images', 'test_opa_images.c', dependencies: [opa, opamgt]),
    kwargs: seeded)
endif
