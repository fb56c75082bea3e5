tool_sources += files(
  'contents.c',
  'manifest.c',
  'repack.c',
  'spool.c',
)
