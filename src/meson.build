foreach folder : [
  'base', 'elf', 'isa', 'cfi', 'sframe', 'disasm', 'flow', 'notes', 'input', 'loader',
  'object', 'gpu',
  'discover', 'analysis', 'checks', 'rewrite', 'causes', 'api', 'report', 'cli',
]
  subdir(folder)
endforeach
