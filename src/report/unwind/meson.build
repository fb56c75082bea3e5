tool_sources += files(
  'diff.c',
  'dump.c',
  'file.c',
  'lookup.c',
  'pairs.c',
  'writer.c',
)
