tool_sources += files(
  'json.c',
  'text.c',
)
