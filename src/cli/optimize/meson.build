program_sources += files(
  'commands.c',
  'optimize.c',
  'repair.c',
  'skip.c',
  'verify.c',
)
