sources += files('text.cpp')
foreach folder, names : {
  'helpers/tensor': ['layout', 'operands', 'tensor_info', 'tensor_pack'],
  'helpers/device': ['device', 'find_devices', 'fork', 'headroom', 'opencl', 'pocl_folder', 'profile', 'variant_list'],
  'helpers/compile': ['compiler', 'context', 'folder_store', 'kernel', 'program_cache', 'stored_program'],
  'helpers/recipe': ['builder'],
  'helpers/memory': ['buffer', 'plan', 'planner', 'requirements', 'workspace_pool'],
  'helpers/execute': ['aux_tensor_handler', 'describe', 'executor', 'operator', 'pack_check'],
  'helpers/select': ['signature', 'tuning', 'variant'],
  'helpers/declaration': ['declaration', 'option_text'],
  'helpers/graph': ['sequence', 'splice'],
}
  sources += configure_file(output: folder.underscorify() + '.cpp', command: [unity, folder, names], capture: true)
endforeach
