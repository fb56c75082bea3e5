tool_sources += files(
  'assembler.c',
  'refusals.c',
  'tables.c',
)
