tool_sources += files(
  'additions.c',
  'repair.c',
)
