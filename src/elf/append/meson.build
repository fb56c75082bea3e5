tool_sources += files(
  'append.c',
  'room.c',
  'section_table.c',
)
