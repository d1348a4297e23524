unit_values = {
  'bindir': get_option('prefix') / get_option('bindir'),
  'sandbox': import('fs').read('sandbox.conf'),
}
foreach unit : ['fabwatchd.service', 'fabwatch-check.service']
  configure_file(input: unit + '.in', output: unit, configuration: unit_values,
    install_dir: get_option('unit_dir'))
endforeach
install_data('fabwatch-check.timer', install_dir: get_option('unit_dir'))
install_data('fabwatch.sysusers', rename: 'fabwatch.conf', install_dir: 'lib/sysusers.d')
install_data('70-fabwatch.rules', install_dir: 'lib/udev/rules.d')
