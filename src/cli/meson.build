program_sources += files(
  'addresses.c',
  'commands.c',
  'diagnostics.c',
  'elf_file.c',
  'heap.c',
  'help.c',
  'main.c',
  'options.c',
  'output.c',
)
subdir('audit')
subdir('unwind')
subdir('sframe')
subdir('notes')
subdir('gpu')
subdir('optimize')
