tool_sources += files(
  'entries.c',
  'headers.c',
  'pointers.c',
  'repair.c',
  'stubs.c',
)
