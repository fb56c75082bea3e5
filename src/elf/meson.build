library_sources += files(
  'android_relocations.c',
  'copy_map.c',
  'debug_section.c',
  'image.c',
  'linkage.c',
  'note.c',
  'object.c',
  'pointers.c',
  'relocate.c',
  'relocation_table.c',
  'symbols.c',
)
subdir('append')
