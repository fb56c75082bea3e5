foreach folder : [
  'base', 'elf', 'isa', 'cfi', 'sframe', 'disasm', 'flow', 'notes', 'input', 'loader',
  'object', 'gpu',
  'discover', 'analysis', 'checks', 'rewrite', 'api', 'report', 'cli',
]
  subdir(folder)
endforeach
