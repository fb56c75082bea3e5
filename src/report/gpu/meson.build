tool_sources += files(
  'diff.c',
  'disasm.c',
  'kernels.c',
  'list.c',
  'names.c',
  'report.c',
  'slim.c',
  'supports.c',
)
