program_sources += files(
  'commands.c',
  'debug_output.c',
  'instrument.c',
  'optimize.c',
  'profiles.c',
  'repair.c',
  'skip.c',
  'verify.c',
)
