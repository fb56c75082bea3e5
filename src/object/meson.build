library_sources += files(
  'address_set.c',
  'code.c',
  'go_table.c',
  'load.c',
  'marks.c',
  'object.c',
  'starts.c',
  'stored.c',
  'unwind_claims.c',
  'unwind_tables.c',
)
