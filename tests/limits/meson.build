# They stand in front of AddressSanitizer's allocator.
if get_option('b_sanitize').contains('address')
  executable('starve_library', 'starve_library.c', 'failing_malloc.c', dependencies: internals)
  executable(
    'starve_program',
    'starve_program.c',
    'failing_malloc.c',
    objects: elfvet.extract_all_objects(recursive: false),
    dependencies: internals,
  )
endif
