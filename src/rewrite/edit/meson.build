tool_sources += files(
  'refusals.c',
  'tables.c',
)
