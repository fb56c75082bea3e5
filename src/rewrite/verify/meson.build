tool_sources += files(
  'binary.c',
  'code.c',
  'code_reads.c',
  'contents.c',
  'sections.c',
  'segments.c',
  'tables.c',
  'unwind_match.c',
  'verify.c',
)
