node = find_program('node', required: get_option('web'), version: '>= 18')
npm = find_program('npm', required: get_option('web'))
summary('dashboard', node.found() and npm.found(), bool_yn: true)

if node.found() and npm.found()
  web_packages = custom_target('web-packages',
    output: 'packages.stamp', depend_files: ['package.json', 'package-lock.json'],
    command: [find_program('install.sh'), npm, meson.current_source_dir(), '@OUTPUT@'])
  dashboard_files = custom_target('web-bundle',
    input: 'bundle.js', output: 'files.c', depfile: 'files.d', depends: web_packages,
    command: [node, '@INPUT@', '@OUTPUT@', '@DEPFILE@'])
else
  dashboard_files = files('no_files.c')
endif
