library_sources += files(
  'causes.c',
  'group.c',
  'mentions.c',
  'origin.c',
  'owners.c',
  'remedy.c',
  'rust_code.c',
  'signs.c',
  'source_map.c',
  'toolchains.c',
  'topics.c',
)
