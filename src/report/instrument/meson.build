tool_sources += files(
  'instrument.c',
)
