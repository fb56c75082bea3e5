tool_sources += files(
  'cut.c',
  'pack.c',
  'relink.c',
  'slim.c',
  'summary.c',
)
