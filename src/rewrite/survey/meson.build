tool_sources += files(
  'derive.c',
  'fix.c',
  'row_sites.c',
  'rows.c',
  'stack.c',
  'survey.c',
  'view.c',
)
