python = [find_program('python3'), '-B']
data_dir = get_option('datadir') / 'fabwatch'
doc_dir = get_option('datadir') / 'doc/fabwatch'
completion_dir = get_option('datadir') / 'bash-completion/completions'

custom_target('manual',
  output: ['fabwatch.1', 'fabwatchd.8'], depend_files: 'help_text.py',
  command: [python, files('manual.py'), fabwatch, fabwatchd, get_option('prefix') / doc_dir,
    '@OUTDIR@'],
  install: true, install_dir: [get_option('mandir') / 'man1', get_option('mandir') / 'man8'])

custom_target('completion',
  output: 'fabwatch', capture: true, depend_files: 'help_text.py',
  command: [python, files('completion.py'), fabwatch, fabwatchd, files('completion.bash.in')],
  install: true, install_dir: completion_dir)
install_symlink('fabwatchd', pointing_to: 'fabwatch', install_dir: completion_dir)

# Not into /etc, where it would overwrite the administrator's file. The packages put it there.
install_subdir('../config', install_dir: data_dir, strip_directory: true)
install_subdir('../docs', install_dir: doc_dir)
install_data('../README.md', install_dir: doc_dir)
# For the manual's links.
install_symlink('config', pointing_to: '../../fabwatch', install_dir: doc_dir)
install_data('../schema/webhook.json', '../schema/001.sql', install_dir: doc_dir / 'schema')
