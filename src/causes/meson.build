library_sources += files(
  'causes.c',
  'source_map.c',
)
