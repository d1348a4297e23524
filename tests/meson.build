subdir('tools')
subdir('unit')
subdir('fuzz')
