program_sources += files(
  'commands.c',
  'instrument.c',
  'optimize.c',
  'profiles.c',
  'repair.c',
  'skip.c',
  'verify.c',
)
