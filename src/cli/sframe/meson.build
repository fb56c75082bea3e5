program_sources += files(
  'add.c',
  'commands.c',
)
