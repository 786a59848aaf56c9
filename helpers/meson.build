sources += files('text.cpp')
foreach folder, names : {
  'helpers/tensor': ['dims', 'floats', 'layout', 'operands', 'tensor_info', 'tensor_pack', 'view'],
  'helpers/device': ['device', 'find_devices', 'fork', 'headroom', 'opencl', 'pocl_folder', 'profile', 'variant_list'],
  'helpers/compile': [
    'compiler', 'context', 'folder_store', 'kernel', 'program_cache', 'ptx', 'side_by_side', 'spare_contexts',
    'stored_program',
  ],
  'helpers/expression': ['expression', 'simplify'],
  'helpers/recipe': ['builder', 'pending'],
  'helpers/memory': ['buffer', 'plan', 'planner', 'requirements', 'workspace_pool'],
  'helpers/execute': ['aux_tensor_handler', 'describe', 'executor', 'operator', 'pack_check', 'prepare'],
  'helpers/select': ['signature', 'tuning', 'variant'],
  'helpers/declaration': ['declaration', 'option_text'],
  'helpers/graph': ['compile', 'graph', 'local_step', 'megakernels', 'sequence', 'splice'],
  'helpers/graph/passes': [
    'attention', 'batch', 'chains', 'constants', 'epilogues', 'gathers', 'layout', 'norms', 'producers', 'products',
    'promotion', 'quantized', 'repeats', 'rotations', 'shortcuts', 'views',
  ],
}
  sources += configure_file(output: folder.underscorify() + '.cpp', command: [unity, folder, names], capture: true)
endforeach
