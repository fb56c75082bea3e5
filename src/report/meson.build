tool_sources += files(
  'check_table.c',
  'diagnostic.c',
  'file_list.c',
  'json.c',
  'json_line.c',
  'pattern.c',
  'terminal.c',
)
subdir('audit')
subdir('inspect')
subdir('process')
subdir('unwind')
subdir('sframe')
subdir('notes')
subdir('gpu')
subdir('optimize')
subdir('repair')
