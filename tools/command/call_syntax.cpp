#include "command/call_syntax.hpp"

#include "common/command_line.hpp"

#include <CLI/CLI.hpp>

#include <iomanip>
#include <span>
#include <sstream>
#include <tuple>

namespace cleat::tools {
namespace {

/// Each use of the flag takes one word, so that an operator's options may follow it.
CLI::Option* add_repeatable(CLI::App& command, const std::string& flag, std::vector<std::string>& words,
                            const std::string& syntax, const std::string& help) {
    return command.add_option(flag, words, help)->type_name(syntax)->allow_extra_args(false);
}

} // namespace

void add_call_arguments(CLI::App& command, CallArguments& call, Purpose purpose) {
    command.add_option("OP", call.op, "An operator from `cleat ops`")
        ->type_name("")
        ->required(purpose != Purpose::tune);
    command.add_option("SETTING", call.options, "Its options, from `cleat ops OP`")->type_name("NAME=VALUE");
    if (purpose == Purpose::run) {
        add_repeatable(command, "--in", call.inputs, "SLOT=FILE", "An input");
        add_repeatable(command, "--out", call.outputs, "SLOT=FILE", "An output");
    } else {
        add_repeatable(command, "--in", call.inputs, "SLOT=FILE|SHAPE", "An input");
        add_repeatable(command, "--out", call.outputs, "SLOT[=FILE]", "Include an optional output");
        add_repeatable(command, "--constant", call.constant, "SLOT", "Inputs that may be packed ahead")->delimiter(',');
        add_repeatable(command, "--channels-last", call.channels_last, "SLOT", "Inputs and outputs stored as NHWC")
            ->delimiter(',');
    }
    add_repeatable(command, "--type", call.types, "SLOT=TYPE", "Convert an input, or choose an output's type");
    add_repeatable(command, "--quant", call.quantizations, "SLOT=SCALE,ZERO",
                   "What an integer tensor's values stand for");
    if (purpose == Purpose::tune)
        return;

    CLI::Option* draw = command.add_option("--draw", call.drawing, "Draw detections or tracks over the input picture")
                            ->type_name("FILE.png");
    command.add_option("--arrow-scale", call.arrow_scale, "Lengthen the arrows, to show small motions")
        ->type_name("FACTOR")
        ->needs(draw);
    command.add_option("--variant", call.variant, "Force a kernel variant from `cleat ops OP`")->type_name("NAME");
    command.add_option("--tuning", call.tuning, "Take the variants that `cleat tune` found")->type_name("FILE");
}

CallArguments parse_call(const std::string& line) {
    std::vector<std::string> words;
    std::istringstream stream{line};
    for (std::string word; stream >> std::quoted(word) && !word.starts_with('#');)
        words.push_back(word);
    const bool has_command = words.size() > 1 && words[0].ends_with("cleat") && words[1] == "explain";

    std::vector<const char*> argv{"cleat tune"};
    for (const std::string& word : std::span{words}.subspan(has_command ? 2 : 0))
        argv.push_back(word.c_str());
    CallArguments call;
    CLI::App app{"", argv.front()};
    app.set_help_flag();
    add_call_arguments(app, call, Purpose::tune);
    std::ignore = parse_command_line(app, static_cast<int>(argv.size()), argv.data());
    return call;
}

} // namespace cleat::tools
