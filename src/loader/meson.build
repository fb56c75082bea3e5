tool_sources += files(
  'cache.c',
  'configuration.c',
  'load.c',
  'root.c',
  'search.c',
  'system.c',
)
