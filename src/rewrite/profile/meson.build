tool_sources += files(
  'aggregated.c',
  'carry.c',
  'counts_file.c',
  'fdata.c',
  'load.c',
  'perf_script.c',
  'profile.c',
  'reader.c',
  'shapes.c',
  'translate.c',
)
