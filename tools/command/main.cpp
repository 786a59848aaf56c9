// The `cleat` command: its syntax and its help.
#include "command/subcommands.hpp"

#include "command/call_syntax.hpp"
#include "common/command_line.hpp"
#include "common/device.hpp"
#include "common/errors.hpp"

#include <CLI/CLI.hpp>

namespace cleat::tools {
namespace {

constexpr const char* main_footer = R"(Examples:
  cleat ops conv2d
  cleat run softmax axis=1 --in src=x.npy --out dst=y.npy
  cleat explain gemm --in a=1024x1024 --in b=1024x1024

Exit status: 0 done, 2 bad usage or input, 1 anything else.)";

constexpr const char* run_footer =
    R"(Files are NumPy's .npy, or pictures. A PNG, JPEG, PGM or PPM input is read as grey u8 [H,W], and such
an output is written as PNG if its name ends in .png. A picture has at most 65535 pixels on a side
and 2^27 in all. Output shapes are inferred, and outputs are written whole or not at all.
Lists are comma-separated; booleans are true, false, 1 or 0. Types: f32 f16 bf16 u8 s8 s16 s32 s64.
float64 is read as f32, uint16 as s32, and uint32 and uint64 as s64, each with a note.
NumPy has no bf16: --type rounds an input to it, and such an output is written as f32.

A quantized tensor's file holds integers q, which stand for SCALE (q - ZERO); ZERO is 0 if left out.
For a scale for each index of an axis, write --quant SLOT=SCALES[,ZEROS]@AXIS, where a list is
0.5:0.25:0.1 or a .npy file. If the operator chooses an output's quantization, a note says which.

Examples:
  cleat run conv2d strides=2,2 pads=1,1,1,1 --in src=x.npy --in weights=w.npy --out dst=y.npy
  cleat run copy --in src=x.npy --out dst=half.npy --type dst=f16
  cleat run copy --in src=x.npy --out dst=q.npy --type dst=u8 --quant dst=0.02,128
  cleat run copy --in src=w8.npy --quant src=scales.npy@0 --out dst=w.npy --type dst=f32
  cleat run concatenate axis=1 --in src0=a.npy --in src1=b.npy --out dst=ab.npy
  cleat run fill shape=2,3 value=7 --out dst=sevens.npy --type dst=s32
  cleat run gaussian_pyramid levels=3 --in src=photo.jpg --out dst2=quarter.png
  cleat run hog_multi_detection --in src=street.jpg --in model0=people.npy --draw boxes.png)";

constexpr const char* explain_footer = R"(Takes the arguments of `run`, but runs and writes nothing.
A shape is 1,3,224,224 or 1x3x224x224, and is f32 unless --type says otherwise.

Examples:
  cleat explain softmax axis=0 --in src=x.npy
  cleat explain gemm --in a=1x4096 --in b=4096x4096 --type a=f16 --type b=f16 --constant b
  cleat explain conv2d pads=1,1,1,1 --in src=1x64x56x56 --in weights=64x64x3x3 --channels-last src,dst
  cleat explain hog_multi_detection --in src=1080x1920 --type src=u8 --in model0=3781)";

constexpr const char* tune_footer =
    R"(Takes one call in the syntax of `explain`, or a file of workloads: such calls, one to a line, those
that the provider's option `calls` has recorded, or the benchmark's workloads.json.
Every variant runs on random data, and its result is checked against
another's. One that clearly beats the built-in rule goes into the tuning file, whose other entries stay.

Examples:
  cleat tune gemm --in a=128x768 --in b=768x3072 --constant b --tuning tuning.json
  cleat tune --workloads calls.txt --tuning tuning.json
  cleat tune --workloads tools/bench/workloads.json --filter conv2d --tuning tuning.json)";

constexpr const char* check_footer =
    R"(Runs every operator as the built-in rule would, against a reference on the host or another variant,
and times the main ones against the device's peaks. It takes a few minutes. Attach the report to a
bug report. A variant that is wrong is excluded in the tuning file, for programs that load that file.

Examples:
  cleat check
  cleat check --filter conv2d --report conv2d.txt --tuning tuning.json

Exit status: 0 nothing is wrong, 1 something is, even if it was avoided, 2 bad usage.)";

void add_check_arguments(CLI::App& command, CheckArguments& arguments) {
    command.add_option("--report", arguments.report, "The report to write")->type_name("FILE")->capture_default_str();
    command.add_option("--tuning", arguments.tuning, "The file to create or merge into, if a variant is wrong")
        ->type_name("FILE")
        ->capture_default_str();
    command.add_option("--filter", arguments.filters, "Only the calls that hold this, or another --filter")
        ->type_name("TEXT")
        ->allow_extra_args(false);
    command.add_flag("--list", arguments.list, "Print the calls, and run nothing");
}

void add_tune_arguments(CLI::App& command, TuneArguments& arguments) {
    add_call_arguments(command, arguments.call, Purpose::tune);
    const std::vector<CLI::Option*> of_one_call =
        command.get_options([&](const CLI::Option* option) { return option != command.get_help_ptr(); });
    CLI::Option* workloads =
        command.add_option("--workloads", arguments.workloads, "Many calls, in place of OP")->type_name("FILE");
    // Not `excludes`, which would repeat itself on every line of the help.
    command.callback([=] {
        for (const CLI::Option* option : of_one_call)
            if (workloads->count() > 0 && option->count() > 0)
                throw InputError{"--workloads excludes " + option->get_name() + ", which belongs on the file's lines"};
    });
    command.add_option("--filter", arguments.filters, "Only the workloads whose name holds this, or another --filter")
        ->type_name("TEXT")
        ->allow_extra_args(false)
        ->needs(workloads);
    command.add_flag("--list", arguments.list, "Print the names of the workloads, and tune nothing")->needs(workloads);
    command.add_option("--tuning", arguments.call.tuning, "The file to create, or to merge into")->type_name("FILE");
}

int dispatch(int argc, const char* const* argv) {
    std::string device;
    std::string shown_operator;
    bool markdown = false;
    CallArguments call;
    TuneArguments to_tune;
    CheckArguments to_check;

    CLI::App app{"Runs and inspects cleat's OpenCL operators.", "cleat"};
    app.set_version_flag("--version", "cleat " CLEAT_VERSION);
    app.require_subcommand(1);
    CLI::App* devices = app.add_subcommand("devices", "List the OpenCL devices; * marks the one in use");
    CLI::App* ops = app.add_subcommand("ops", "List the operators, or show the slots and options of one");
    CLI::App* running = app.add_subcommand("run", "Run an operator on .npy files and pictures");
    CLI::App* explaining = app.add_subcommand("explain", "Show the kernels and the workspace that a call would use");
    CLI::App* tuning = app.add_subcommand("tune", "Find the fastest variants for some calls, and save them");
    CLI::App* checking = app.add_subcommand("check", "Test and time the operators on a device, and write a report");

    ops->add_option("NAME", shown_operator, "An operator")->type_name("");
    ops->add_flag("--markdown", markdown, "Print the reference in Markdown: all of it, or NAME's section");
    add_call_arguments(*running->footer(run_footer), call, Purpose::run);
    add_call_arguments(*explaining->footer(explain_footer), call, Purpose::explain);
    add_tune_arguments(*tuning->footer(tune_footer), to_tune);
    add_check_arguments(*checking->footer(check_footer), to_check);
    for (CLI::App* command : {&app, devices, running, explaining, tuning, checking})
        command->add_option("--device", device, device_help)->type_name("DEVICE");
    app.footer(main_footer); // Last, or the subcommands would inherit it.

    if (!parse_command_line(app, argc, argv))
        return 0;
    if (checking->parsed())
        return check(to_check, device) ? 0 : exit_failure;
    if (devices->parsed())
        list_devices(device);
    else if (running->parsed())
        run(call, device);
    else if (explaining->parsed())
        explain(call, device);
    else if (tuning->parsed())
        tune(to_tune, device);
    else if (shown_operator.empty())
        (markdown ? list_operators_as_markdown : list_operators)();
    else
        (markdown ? show_operator_as_markdown : show_operator)(find_operator(shown_operator));
    return 0;
}

} // namespace
} // namespace cleat::tools

int main(int argc, char** argv) {
    return cleat::tools::report_errors("cleat", [&] { return cleat::tools::dispatch(argc, argv); });
}
