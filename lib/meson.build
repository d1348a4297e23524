# One target a folder, each naming what it may use, so a dependency that points the wrong way shows.
lib_include = include_directories('.')

subdir('model')
subdir('mad')
subdir('opa')
subdir('sim')
subdir('formats')
subdir('sweep')
subdir('checks')
subdir('report')
subdir('store')
subdir('config')
subdir('analysis')
