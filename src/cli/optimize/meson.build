program_sources += files(
  'commands.c',
  'debug_output.c',
  'optimize.c',
  'repair.c',
  'skip.c',
  'verify.c',
)
