unit_tests += {'ext_tsp': files('layout/unit_ext_tsp.c')}
executable('flip_bits', 'verify/flip_bits.c', dependencies: internals)
