tool_sources += files(
  'diff.c',
  'dump.c',
  'file.c',
  'lookup.c',
  'pairs.c',
  'protections.c',
  'shape.c',
  'writer.c',
)
