sources += files('checks.cpp', 'elementwise.cpp', 'hog.cpp', 'picture.cpp', 'product.cpp', 'trailing_norm.cpp', 'window.cpp')

declarations = []
foreach operator : operators
  sources += files(operator + '.cpp')
  type = ''
  foreach word : fs.name(operator).split('_')
    type += word.substring(0, 1).to_upper() + word.substring(1)
  endforeach
  declarations += '&@0@::declaration()'.format(type)
endforeach

configure_file(input: 'declarations.inc.in', output: 'declarations.inc', configuration: {'LIST': ',\n'.join(declarations)})
sources += files('catalog.cpp')
