program_sources += files(
  'commands.c',
  'diff.c',
  'disasm.c',
  'extract.c',
  'kernels.c',
  'list.c',
  'run.c',
  'selection.c',
  'slim.c',
  'slim_tree.c',
  'supports.c',
)
