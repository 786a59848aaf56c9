// The target for `cleat_infer` and `cleat_validate`. Its input is a call as text, so that a finding can be read:
//
//     gemm_lowp a=u8[7,16]:scales[0.5]:zeros[3] b=s8[16,5]:strides[1,16]:constant activation=relu
#include "require.hpp"
#include "targets.hpp"

#include <cleat.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <sstream>
#include <vector>

namespace cleat::fuzz {
namespace {

/// The numbers of `name[1,2,3]` within `word`. One that is malformed is 0.
template <class T>
std::vector<T> list_in(std::string_view word, std::string_view name) {
    std::vector<T> numbers;
    const std::size_t start = word.find(std::string{name} + '[');
    if (start == word.npos)
        return numbers;
    word.remove_prefix(start + name.size() + 1);
    std::istringstream list{std::string{word.substr(0, word.find(']'))}};
    for (std::string number; std::getline(list, number, ',');)
        std::from_chars(number.data(), number.data() + number.size(), numbers.emplace_back());
    return numbers;
}

template <class T>
T number_in(std::string_view word, std::string_view name) {
    const std::vector<T> numbers = list_in<T>(word, name);
    return numbers.empty() ? 0 : numbers.front();
}

cleat_data_type type_in(std::string_view word) {
    return static_cast<cleat_data_type>(std::ranges::find(type_names, word.substr(0, word.find('['))) -
                                        type_names.begin());
}

/// A descriptor, with the arrays that it points to.
class Tensor {
public:
    explicit Tensor(std::string_view word)
        : shape_{list_in<std::int64_t>(word, "")}, strides_{list_in<std::int64_t>(word, ":strides")},
          scales_{list_in<float>(word, ":scales")}, zeros_{list_in<std::int32_t>(word, ":zeros")} {
        const auto flag = [&](std::string_view name, std::uint32_t bit) {
            return word.find(name) != word.npos ? bit : 0;
        };
        if (!strides_.empty())
            strides_.resize(shape_.size());
        info_ = {.type = type_in(word),
                 .flags = flag(":constant", CLEAT_TENSOR_CONSTANT) | flag(":channels-last", CLEAT_TENSOR_CHANNELS_LAST),
                 .rank = shape_.size(),
                 .shape = shape_.data(),
                 .strides = strides_.empty() ? nullptr : strides_.data(),
                 .alignment = number_in<std::size_t>(word, ":alignment"),
                 .quantization = {scales_.data(), scales_.size(), zeros_.data(), zeros_.size(),
                                  number_in<std::int64_t>(word, ":axis")},
                 .reserved = nullptr};
    }

    [[nodiscard]] const cleat_tensor_info* info() const { return &info_; }

private:
    std::vector<std::int64_t> shape_, strides_;
    std::vector<float> scales_;
    std::vector<std::int32_t> zeros_;
    cleat_tensor_info info_{};
};

struct Call {
    explicit Call(std::string_view text) {
        std::istringstream words{std::string{text}};
        words >> name;
        for (std::string word; words >> word;) {
            const std::size_t equals = word.find('=');
            const std::string& key = texts.emplace_back(word.substr(0, equals));
            const std::string& value = texts.emplace_back(word.substr(equals + 1));
            if (value.find('[') != value.npos)
                operands.push_back({key.c_str(), tensors.emplace_back(value).info()});
            else
                options.push_back({key.c_str(), value.c_str()});
        }
    }

    [[nodiscard]] cleat_call view() const {
        return {name.c_str(), operands.data(), operands.size(), options.data(), options.size(), nullptr};
    }

    std::string name;
    std::vector<cleat_operand> operands;
    std::vector<cleat_option> options;
    std::deque<std::string> texts;
    std::deque<Tensor> tensors;
};

/// The message of a status, or nothing for success.
std::optional<std::string> refusal(cleat_status* status) {
    const std::unique_ptr<cleat_status, decltype(&cleat_status_release)> owner{status, cleat_status_release};
    if (status == nullptr)
        return std::nullopt;
    const std::string message = cleat_status_message(status);
    require(cleat_status_code(status) == CLEAT_INVALID_ARGUMENT && !message.empty(), "a refusal says what is wrong",
            message);
    return message;
}

std::optional<std::string> validate(const Call& call) {
    const cleat_call view = call.view();
    return refusal(cleat_validate(&view));
}

bool is_optional_output(const Call& call, std::string_view slot) {
    const cleat_declaration* declaration = nullptr;
    require(!refusal(cleat_find_operator(call.name.c_str(), &declaration)), "an operator that infers can be found");
    for (const cleat_slot_info* const* output = declaration->outputs; *output != nullptr; ++output)
        if ((*output)->name == slot)
            return ((*output)->flags & CLEAT_SLOT_OPTIONAL) != 0;
    return false;
}

/// Gives the call the inferred outputs, in place of its own. An optional one may not suit the options, as `indices`
/// does not suit an average, so those are left out unless the call names them or would have no output.
void take_outputs(Call& call, const cleat_operand* const* inferred) {
    for (bool has_output = false; *inferred != nullptr; ++inferred) {
        const std::string_view slot = (*inferred)->slot;
        const bool named = std::erase_if(call.operands, [&](const cleat_operand& own) { return own.slot == slot; }) > 0;
        if (named || !is_optional_output(call, slot) || (!has_output && inferred[1] == nullptr)) {
            call.operands.push_back(**inferred);
            has_output = true;
        }
    }
}

} // namespace

/// Accepted means that the outputs can be inferred.
bool fuzz_call(std::string_view input) {
    Call call{input};
    const std::optional verdict = validate(call);
    const cleat_call view = call.view();
    cleat_operands* inferred = nullptr;
    if (const std::optional refused = refusal(cleat_infer(&view, &inferred))) {
        require(verdict == refused, "validate refuses what infer refuses, and in the same words", *refused);
        return false;
    }
    const std::unique_ptr<cleat_operands, decltype(&cleat_operands_release)> owner{inferred, cleat_operands_release};
    take_outputs(call, cleat_operands_list(inferred));
    const std::optional objection = validate(call);
    require(!objection, "validate accepts what infer gives", objection.value_or(""));
    return true;
}

} // namespace cleat::fuzz
