tool_sources += files(
  'add.c',
  'check.c',
  'compare.c',
  'encode.c',
  'load.c',
  'spell.c',
)
