softmax_example = executable('softmax', 'softmax.cpp', dependencies: cleat_dep)
subdir('llama')
subdir('resnet50')
