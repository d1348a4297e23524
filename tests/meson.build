subdir('tools')
subdir('unit')
subdir('fuzz')
subdir('soak')
