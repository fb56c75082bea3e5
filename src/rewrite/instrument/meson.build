tool_sources += files(
  'counters.c',
  'instrument.c',
  'startup.c',
)
