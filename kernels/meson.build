foreach folder, names : {
  'kernels': ['activation', 'arguments', 'expression'],
  'kernels/movement': ['blockwise', 'concatenate', 'copy', 'interpolate', 'quantization', 'resample'],
  'kernels/elementwise': ['elementwise', 'generate'],
  'kernels/reduce': ['dynamic_quantize', 'lines', 'normalize', 'reduce', 'sample', 'status'],
  'kernels/index': ['lookup', 'scan', 'selection', 'sort'],
  'kernels/gemm': [
    'matmul', 'matmul_blockwise', 'matmul_core', 'matmul_cpu', 'matmul_gemv', 'matmul_gpu', 'matmul_producer',
    'matmul_quads', 'matmul_registers', 'tensor/matmul_pack', 'tensor/matmul_tensor', 'tensor/matmul_tensor_cost',
    'tensor/matmul_zero_points',
  ],
  'kernels/conv': ['conv2d', 'depthwise', 'pool2d', 'stem', 'volume', 'winograd'],
  'kernels/attention': ['attention', 'attention_tensor', 'cache'],
  'kernels/rnn': ['gru', 'lstm'],
  'kernels/signal': ['fft'],
  'kernels/vision': [
    'gradient', 'hog_features', 'hog_search', 'image', 'image_convolution', 'magnitude_phase', 'optical_flow', 'shrink',
  ],
}
  sources += configure_file(output: folder.underscorify() + '.cpp', command: [unity, folder, names], capture: true)
endforeach
