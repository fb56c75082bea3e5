# These allocate nothing and need only the C library. libelfvet-sframe has them too.
cfi_parser_sources = files(
  'expression.c',
  'header.c',
  'pointer.c',
  'record.c',
)
library_sources += cfi_parser_sources
library_sources += files(
  'compare.c',
  'lsda.c',
  'rows.c',
  'table.c',
  'text.c',
)
subdir('encode')
