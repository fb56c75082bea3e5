tool_sources += files(
  'frames.c',
  'functions.c',
  'text.c',
)
