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
  'command',
  'command_quantization',
  'command_usage',
  'npy_files',
  'operator_reference',
  'readme',
  'resnet50',
  'resnet50_refusals',
]
foreach name : tool_tests
  test(
    name,
    pytest,
    args: ['-q', '-p', 'no:cacheprovider', files('test_@0@.py'.format(name))],
    env: tool_environment,
    depends: tool_targets,
    suite: 'tools',
    timeout: 900,
  )
endforeach
