# The one list of operators. Each has a header, a source and a test of this name, and a type of it in CamelCase.
operators = {
  'nn': [
    'attention', 'conv2d', 'deconv2d', 'gemm', 'gemm_lowp', 'l2_normalize', 'layer_norm', 'locally_connected', 'lstm',
    'pool2d', 'rms_norm', 'softmax',
  ],
  'llm': ['cache_append', 'gather_blockwise', 'gemm_blockwise', 'quantize_blockwise', 'rotary_embedding', 'sample'],
  'tensor': [
    'binary', 'compare', 'concatenate', 'copy', 'fill', 'gather', 'pad', 'permute', 'reduce', 'resize', 'reverse',
    'unary', 'upsample_zeros', 'where',
  ],
  'vision': [
    'fill_border', 'gaussian_pyramid', 'hog_descriptor', 'hog_detector', 'hog_gradient', 'hog_multi_detection',
    'image_convolution', 'image_gradient', 'magnitude_phase', 'optical_flow',
  ],
}

declarations = []
foreach group, names : operators
  sources += configure_file(output: group + '.cpp', command: [unity, 'operators' / group, names], capture: true)
  foreach name : names
    type = ''
    foreach word : name.split('_')
      type += word.substring(0, 1).to_upper() + word.substring(1)
    endforeach
    declarations += '&@0@::declaration(),'.format(type)
  endforeach
endforeach
configure_file(output: 'declarations.inc', command: ['echo', declarations], capture: true)

names = ['blockwise', 'checks', 'elementwise', 'hog', 'picture', 'product', 'trailing_norm', 'window']
shared = configure_file(output: 'shared.cpp', command: [unity, 'operators', names], capture: true)
sources += [shared, files('catalog.cpp')]
