# Every NAME.c here is one target; tests/fuzz/run builds and runs them.
listing = run_command('find', meson.current_source_dir(), '-name', '*.c', '-printf', '%P ', check: true)
foreach source : listing.stdout().split()
  name = 'fuzz_' + import('fs').stem(source)
  if get_option('fuzzers')
    executable(name, source, dependencies: internals, link_args: '-fsanitize=fuzzer')
  else
    # Compiling them with the tests keeps them in step with the code, and shows them to the linters.
    static_library(name, source, dependencies: internals.partial_dependency(compile_args: true, includes: true))
  endif
endforeach
