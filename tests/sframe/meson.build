unit_tests += {'sframe': files('unit_sframe.c')}
executable('compare_eh_frame', 'compare_eh_frame.c', dependencies: internals)
