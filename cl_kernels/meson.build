sources += custom_target(
  input: 'embed.py',
  output: 'embedded_source.cpp',
  depfile: 'embedded_source.d',
  command: [python, '@INPUT@', '@OUTPUT@', '@DEPFILE@'],
)
