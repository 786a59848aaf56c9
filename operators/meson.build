# The one list of operators. Each has a header, a source and a test of this name, and a type of it in CamelCase.
operators = {
  'nn': [
    'attention', 'conv2d', 'conv3d', 'deconv2d', 'gemm', 'gemm_lowp', 'gru', 'l2_normalize', 'layer_norm',
    'locally_connected', 'lstm', 'pool2d', 'pool3d', 'rms_norm', 'rnn', 'softmax',
  ],
  'llm': ['cache_append', 'gather_blockwise', 'gemm_blockwise', 'quantize_blockwise', 'rotary_embedding', 'sample'],
  'tensor': [
    'binary', 'compare', 'concatenate', 'copy', 'dynamic_quantize', 'fft', 'fill', 'gather', 'pad', 'permute', 'random',
    'range', 'reduce', 'resize', 'reverse', 'unary', 'upsample_zeros', 'where',
  ],
  'index': [
    'cumsum', 'gather_elements', 'gather_nd', 'non_max_suppression', 'nonzero', 'scatter', 'scatter_nd', 'top_k',
  ],
  'vision': [
    'fill_border', 'gaussian_pyramid', 'grid_sample', 'hog_descriptor', 'hog_detector', 'hog_gradient',
    'hog_multi_detection', 'image_convolution', 'image_gradient', 'magnitude_phase', 'optical_flow', 'roi_align',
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

names = ['blockwise', 'checks', 'elementwise', 'hog', 'indexing', 'picture', 'product', 'recurrent', 'trailing_norm', 'window']
shared = configure_file(output: 'shared.cpp', command: [unity, 'operators', names], capture: true)
sources += [shared, files('catalog.cpp')]
