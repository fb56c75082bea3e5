program_sources += files(
  'audit.c',
  'cache.c',
  'cache_folder.c',
  'check_options.c',
  'commands.c',
  'explain.c',
  'inspect.c',
  'merge.c',
  'process.c',
  'progress.c',
  'reporting.c',
  'scan.c',
)
