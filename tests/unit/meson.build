# Each name is one GLib test program, test_NAME.c.
unit_tests = [
  'chassis',
  'formats',
]

foreach name : unit_tests
  test(name, executable('test_' + name, 'test_' + name + '.c', dependencies: daemon),
    protocol: 'tap', timeout: 300)
endforeach

foreach name : ['fattree', 'fattree_properties']
  test(name,
    executable('test_' + name, 'test_' + name + '.c', 'fattree_rig.c', dependencies: checks),
    protocol: 'tap', timeout: 300)
endforeach
