project('fabwatch', 'c',
  version: '0.1.0',
  meson_version: '>= 0.63',
  default_options: ['c_std=c11', 'warning_level=2', 'werror=true', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')

# GLib is held to 2.68, the version in RHEL 9.
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DFABWATCH_VERSION="@0@"'.format(meson.project_version()),
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_68',
  '-Wshadow', '-Wformat=2', '-Wmissing-prototypes', '-Wvla',
  '-Wno-unused-parameter', '-Wno-missing-field-initializers',
  language: 'c')

# clang takes a lock that is held by a scoped variable for an unused variable.
if cc.get_id() == 'clang'
  add_project_arguments('-Wno-unused-variable', language: 'c')
endif

# The sanitizers miss a variable that is read before it is set. This makes it hold nonsense.
if get_option('b_sanitize') != 'none'
  add_project_arguments(cc.get_supported_arguments('-ftrivial-auto-var-init=pattern'),
    language: 'c')
endif

if get_option('fuzz')
  assert(cc.get_id() == 'clang', 'the fuzz targets need clang: set CC=clang')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
  add_project_link_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

glib = dependency('glib-2.0', version: '>= 2.68', include_type: 'system')
expat = dependency('expat')
gnutls = dependency('gnutls')
jansson = dependency('jansson')
libcsv = cc.find_library('csv', has_headers: 'csv.h')
libibmad = dependency('libibmad', include_type: 'system')
libibumad = dependency('libibumad', include_type: 'system')
libconfuse = dependency('libconfuse')
libcurl = dependency('libcurl')
libevent = [dependency('libevent_core'), dependency('libevent_pthreads')]
libmicrohttpd = dependency('libmicrohttpd')
libsystemd = dependency('libsystemd')
sqlite = dependency('sqlite3')
zlib = dependency('zlib')
libm = cc.find_library('m')

top_include = include_directories('.')

subdir('schema')
subdir('lib')
subdir('api')
subdir('daemon')
subdir('cli')

if get_option('b_sanitize') == 'thread'
  daemon = declare_dependency(dependencies: daemon, sources: files('tests/soak/glib_locks.c'))
endif

fabwatchd = executable('fabwatchd', daemon_main, dependencies: daemon, install: true)
fabwatch = executable('fabwatch', cli_sources, dependencies: cli_dependencies, install: true)

subdir('packaging')
subdir('systemd')

if get_option('tests')
  subdir('tests')
endif
