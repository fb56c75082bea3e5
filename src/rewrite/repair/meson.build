tool_sources += files(
  'entries.c',
  'headers.c',
  'repair.c',
)
