# The first line that matches a word wins, so the order of the tables matters.
aarch64_tables = files(
  'aarch64/encodings/integer.txt',
  'aarch64/encodings/control.txt',
  'aarch64/encodings/memory.txt',
  'aarch64/encodings/atomic.txt',
  'aarch64/encodings/simd.txt',
  'aarch64/encodings/simd_data.txt',
  'aarch64/encodings/sve.txt',
  'aarch64/encodings/sve_memory.txt',
  'aarch64/encodings/sve_data.txt',
  'aarch64/encodings/sme.txt',
  'aarch64/encodings/sme_data.txt',
)

library_sources += custom_target(
  input: [files('aarch64/generate.py'), aarch64_tables],
  output: 'aarch64_lookup.h',
  command: [python, '@INPUT@', '@OUTPUT@'],
)

library_sources += files(
  'aarch64/abi.c',
  'aarch64/decode.c',
  'aarch64/encoder.c',
  'aarch64/machine.c',
  'aarch64/mover.c',
  'aarch64/outline.c',
  'aarch64/recognizer.c',
  'abi.c',
  'decode_cache.c',
  'machine.c',
  'x86_64/abi.c',
  'x86_64/decode.c',
  'x86_64/forms.c',
  'x86_64/machine.c',
  'x86_64/matcher.c',
  'x86_64/mover.c',
  'x86_64/operations.c',
  'x86_64/stand_ins.c',
  'x86_64/zydis.c',
)

# Machines whose tables are read, but not their code.
library_sources += files(
  'arm/abi.c',
  'i386/abi.c',
  'loongarch/abi.c',
  'm68k/abi.c',
  'mips/abi.c',
  'powerpc/abi.c',
  'powerpc64/abi.c',
  'riscv/abi.c',
  's390x/abi.c',
  'sparc/abi.c',
)
