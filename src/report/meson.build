tool_sources += files(
  'diagnostic.c',
  'file_list.c',
  'json.c',
  'pattern.c',
  'terminal.c',
)
subdir('audit')
subdir('inspect')
subdir('unwind')
subdir('sframe')
subdir('notes')
subdir('gpu')
subdir('optimize')
