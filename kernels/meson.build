# The kernels that several operators share.
sources += files(
  'activation.cpp',
  'arguments.cpp',
  'elementwise.cpp',
  'gradient.cpp',
  'hog_features.cpp',
  'hog_search.cpp',
  'image.cpp',
  'lines.cpp',
  'matmul.cpp',
  'matmul_core.cpp',
  'matmul_cpu.cpp',
  'matmul_gpu.cpp',
  'matmul_pack.cpp',
  'matmul_tensor.cpp',
  'normalize.cpp',
  'quantization.cpp',
  'resample.cpp',
  'shrink.cpp',
  'status.cpp',
  'winograd.cpp',
)

foreach operator : operators
  own = fs.name(operator) + '.cpp'
  if fs.exists(own)
    sources += files(own)
  endif
endforeach
