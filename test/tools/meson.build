pytest = find_program('pytest-3', 'pytest')
tool_programs = {
  'CLEAT_COMMAND': cleat_command,
  'RESNET50_EXAMPLE': resnet50_example,
  'SOFTMAX_EXAMPLE': softmax_example,
}

tool_environment = environment({'PYTHONDONTWRITEBYTECODE': '1'})
tool_targets = []
foreach variable, program : tool_programs
  tool_environment.set(variable, program.full_path())
  tool_targets += program
endforeach

tool_tests = [
  'bench_figures',
  'command',
  'command_quantization',
  'command_surroundings',
  'command_usage',
  'command_vision',
  'npy_files',
  'operator_reference',
  'readme',
  'resnet50',
  'resnet50_refusals',
  'tune',
]
# These need OpenCV and its sample pictures, which tools/dev fetches only if one of them is to run.
opencv_tests = ['drawing', 'opencv_agreement', 'orientation', 'picture_files', 'vision_page']
foreach name : tool_tests + opencv_tests
  test(
    name,
    pytest,
    args: ['-q', '-p', 'no:cacheprovider', files('test_@0@.py'.format(name))],
    env: tool_environment,
    depends: tool_targets,
    suite: name in opencv_tests ? ['tools', 'opencv'] : 'tools',
    timeout: 900,
  )
endforeach
