project(
  'elfvet',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: ['c_std=gnu17', 'warning_level=2', 'optimization=3', 'b_lto=true', 'debug=true', 'libdir=lib'],
)

cc = meson.get_compiler('c')
python = find_program('python3')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DELFVET_VERSION="@0@"'.format(meson.project_version()),
  '-Wshadow',
  '-Wmissing-prototypes',
  language: 'c',
)
# The cache tells builds apart by it, and not every compiler asks for one.
add_project_link_arguments('-Wl,--build-id', language: 'c')
if get_option('b_lto')
  # Together worth 4% of an audit. GCC would copy small structs with x86's `rep movs`, which is slow to start.
  tuning = cc.get_supported_arguments(
    '-fno-plt',
    '-mstringop-strategy=libcall',
    '--param=max-inline-insns-auto=80',
    '--param=inline-unit-growth=100',
  )
  add_project_arguments(tuning, language: 'c')
  add_project_link_arguments(tuning, language: 'c')
endif
if get_option('fuzzers')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

includes = include_directories('src', 'include')

# Each folder adds its files to one of these.
library_sources = [] # libelfvet
tool_sources = [] # what only the program needs
program_sources = [] # the command line

# Zydis and libiberty have no pkg-config files, so a function shows that they are new enough.
static = get_option('static')
zydis = cc.find_library('Zydis')
iberty = cc.find_library('iberty')
assert(cc.has_function('ZydisDecoderDecodeFull', dependencies: zydis), 'Zydis 4.0 or later is needed')
assert(cc.has_function('rust_demangle_callback', dependencies: iberty), 'libiberty of 2020 or later is needed')

library_dependencies = [
  dependency('threads'),
  dependency('libelf', version: '>= 0.175', static: static),
  dependency('libzstd', version: '>= 1.4.0', static: static),
  dependency('zlib', version: '>= 1.2.9', static: static),
  zydis,
]
tool_dependencies = [
  dependency('jansson', version: '>= 2.13', static: static),
  dependency('libarchive', version: '>= 3.4.0', static: static),
  dependency('libdw', version: '>= 0.175', static: static),
  dependency('libmd', version: '>= 1.0.0', static: static),
  dependency('nettle', version: '>= 3.4', static: static),
  dependency('yaml-0.1', version: '>= 0.2.1', static: static),
  iberty,
  cc.find_library('m'),
]

subdir('src')

# Archives of the internal code, for the program and the tests.
core = static_library(
  'core',
  library_sources,
  include_directories: includes,
  dependencies: library_dependencies,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
tool = static_library(
  'tool',
  tool_sources,
  c_args: static ? '-DIS_STATIC_PROGRAM' : [],
  include_directories: includes,
  dependencies: library_dependencies + tool_dependencies,
)
internals = declare_dependency(
  link_with: [tool, core],
  include_directories: includes,
  dependencies: library_dependencies + tool_dependencies,
)

if static
  executable(
    'elfvet',
    program_sources,
    'packaging/static_charset.c',
    'packaging/static_no_xar.c',
    dependencies: internals,
    link_args: ['-static-pie', '-Wl,--wrap=nl_langinfo,--wrap=archive_write_set_format_xar'],
    install: true,
  )
  subdir_done()
endif

elfvet = executable('elfvet', program_sources, dependencies: internals, install: true)

subdir('include/elfvet')
subdir('tools/qemu-plugin')
subdir('tools/oracle/tracer')
subdir('examples')
subdir('man')
subdir('completions')
if get_option('tests') or get_option('fuzzers')
  subdir('tests')
endif
