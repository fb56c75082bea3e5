# The tracers of `make oracle`. They have no sanitizer: QEMU cannot load its runtime late, and it is slow.
tracer_sources = files('modules.c', 'recorder.c', 'rows.c', 'sites.c')
tracer_options = {
  'c_args': '-fno-sanitize=all',
  'override_options': ['b_sanitize=none', 'optimization=2'],
  'build_by_default': get_option('tests'),
}
tracer_dependencies = [dependency('libdw'), dependency('libelf')]

tracers = [
  shared_module(
    'trace-aarch64',
    tracer_sources + files('plugin_aarch64.c', 'qemu_state.c'),
    name_prefix: '',
    dependencies: tracer_dependencies,
    link_args: '-Wl,-Bsymbolic',
    kwargs: tracer_options,
  ),
]
if host_machine.cpu_family() == 'x86_64'
  tracers += executable(
    'step-x86-64',
    tracer_sources + files('step_x86_64.c'),
    dependencies: tracer_dependencies + cc.find_library('Zydis'),
    kwargs: tracer_options,
  )
endif
alias_target('tracers', tracers)
