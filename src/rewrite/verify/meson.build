tool_sources += files(
  'binary.c',
  'code.c',
  'code_reads.c',
  'contents.c',
  'repair.c',
  'repair_headers.c',
  'repair_rows.c',
  'sections.c',
  'segments.c',
  'tables.c',
  'unwind_match.c',
  'verify.c',
)
