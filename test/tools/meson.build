tool_programs = {
  'CLEAT_COMMAND': cleat_command,
  'RESNET50_EXAMPLE': resnet50_example,
  'SOFTMAX_EXAMPLE': softmax_example,
}

tool_environment = environment()
tool_targets = []
foreach variable, program : tool_programs
  tool_environment.set(variable, program.full_path())
  tool_targets += program
endforeach

tool_tests = {
  'bench': ['bench_figures'],
  'command': [
    'check', 'command', 'command_quantization', 'command_surroundings', 'command_usage', 'command_vision', 'drawing',
    'npy_files', 'opencv_agreement', 'operator_reference', 'orientation', 'picture_files', 'tune', 'vision_page',
  ],
  'examples': ['readme', 'resnet50', 'resnet50_refusals'],
}
# These need OpenCV and its sample pictures, which tools/dev fetches only if one of them is to run.
opencv_tests = ['drawing', 'opencv_agreement', 'orientation', 'picture_files', 'vision_page']
foreach folder, names : tool_tests
  foreach name : names
    test(
      name,
      pytest,
      args: [pytest_flags, files(folder / 'test_@0@.py'.format(name))],
      env: tool_environment,
      depends: tool_targets,
      suite: name in opencv_tests ? ['tools', 'opencv'] : 'tools',
      timeout: 900,
    )
  endforeach
endforeach

# It needs the tests' own interpreter, and the example's.
test(
  'chat',
  find_program('sh'),
  args: ['-c', 'exec "${CLEAT_TEST_PYTHON:-python3}" -B -m pytest "$@"', 'sh', pytest_flags, files('examples/test_chat.py')],
  env: {'LLAMA_EXAMPLE': llama_example.full_path()},
  depends: llama_example,
  suite: 'chat',
  timeout: 900,
)
