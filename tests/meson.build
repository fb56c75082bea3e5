# A folder adds each cmocka program to this as `unit_tests += {'NAME': files(...)}`.
unit_tests = {}

if get_option('tests')
  foreach folder : ['base', 'isa', 'cfi', 'sframe', 'gpu', 'input', 'rewrite', 'limits']
    subdir(folder)
  endforeach
  cmocka = dependency('cmocka')
  foreach name, sources : unit_tests
    executable('unit_' + name, sources, include_directories: '.', dependencies: [internals, cmocka])
  endforeach
endif

subdir('fuzz')
