if host_machine.cpu_family() in ['x86_64', 'aarch64']
  shared_module(
    'profiler',
    files('profiler/profiler.c', 'profiler/symbol_names.c'),
    include_directories: includes,
    link_with: sframe_library,
    link_args: '-Wl,--exclude-libs,ALL', # the program may use another release of the library
  )
endif
