sframe_sources = files(
  'backtrace.c',
  'eh_frame.c',
  'eh_frame_row.c',
  'evaluate.c',
  'find.c',
  'format.c',
  'index.c',
  'module.c',
  'open.c',
  'process.c',
  'reader.c',
  'row.c',
  'status.c',
  'step.c',
  'translate.c',
)
library_sources += sframe_sources

# The same code alone, for profilers that want nothing but the C library.
sframe_library = static_library(
  'elfvet-sframe',
  sframe_sources + cfi_parser_sources,
  include_directories: includes,
  gnu_symbol_visibility: 'hidden',
  pic: true,
  override_options: ['b_lto=false'], # or only this very compiler could link it
  install: true,
)
import('pkgconfig').generate(
  sframe_library,
  name: 'elfvet-sframe',
  description: 'SFrame lookups and backtraces',
)
