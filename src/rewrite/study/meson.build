tool_sources += files(
  'binary.c',
  'code_reads.c',
  'entrances.c',
  'fate.c',
  'study.c',
  'switches.c',
)
