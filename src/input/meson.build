tool_sources += files(
  'ar.c',
  'debug.c',
  'debug_file.c',
  'debug_sections.c',
  'gzip.c',
  'identify.c',
  'libarchive.c',
  'stream.c',
  'text_file.c',
  'unpack.c',
  'walk.c',
)
