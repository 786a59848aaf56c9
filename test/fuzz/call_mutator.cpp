#include "call_mutator.hpp"

#include "targets.hpp"

#include <cleat/declaration.hpp>

#include <algorithm>
#include <random>
#include <sstream>
#include <vector>

namespace cleat::fuzz {
namespace {

using Words = std::vector<std::string>;

Words split(std::string_view text, char separator) {
    Words parts;
    std::istringstream stream{std::string{text}};
    for (std::string part; std::getline(stream, part, separator);)
        parts.push_back(part);
    return parts;
}

/// Either side of where a product or a sum of sizes overflows.
const Words edges = split("-9223372036854775808 -2147483649 -2147483648 -2 -1 127 128 255 256 32767 32768 46341 65535 "
                          "65536 1073741824 2147483646 2147483647 2147483648 4294967296 3037000500 "
                          "4611686018427387904 9223372036854775807",
                          ' ');
const Words reals = split("0 -0.0 0.5 1.0001 2 -1 1e-45 1e-30 1e10 9.3e18 3e38 1e300 inf -inf nan", ' ');

class Mutator {
public:
    Mutator(std::string_view call, unsigned seed) : text_{call}, random_{seed} {}

    std::string mutate() && {
        for (std::size_t edits = 1 + below(3); edits > 0; --edits)
            switch (below(12)) {
            case 0: set_option(); break;
            case 1: add_operand(); break;
            case 2: add_attribute(); break;
            case 3: drop_word(); break;
            case 4: change_rank(); break;
            case 5: replace_some(std::string{pick(type_names)}, std::string{pick(type_names)}); break;
            case 6: below(8) == 0 ? change_operator() : set_option(); break;
            default: change_number();
            }
        return std::move(text_);
    }

private:
    std::size_t below(std::size_t count) { return random_() % count; }
    template <class List>
    const typename List::value_type& pick(const List& list) {
        return list[below(list.size())];
    }

    std::string integer() { return below(3) == 0 ? pick(edges) : std::to_string(below(below(2) == 0 ? 5 : 70)); }

    std::string list(std::size_t count, bool of_reals = false) {
        std::string text;
        while (count-- > 0)
            text += (of_reals ? pick(reals) : integer()) + (count > 0 ? "," : "");
        return text;
    }

    /// The first of these letters from some place on, or the end.
    std::size_t somewhere(std::string_view letters) {
        return std::min(text_.find_first_of(letters, below(text_.size() + 1)), text_.size());
    }

    const Declaration& declaration() {
        const std::span all = catalog();
        const auto found = std::ranges::find(all, text_.substr(0, text_.find(' ')), &Declaration::name);
        return found != all.end() ? **found : *pick(all);
    }

    /// Mostly all of them, since sizes and types must agree between operands.
    void replace_some(const std::string& old, const std::string& fresh) {
        constexpr std::string_view bounds = " =[],";
        const auto is_bound = [&](std::size_t at) {
            return at >= text_.size() || bounds.find(text_[at]) != bounds.npos;
        };
        const bool all = below(3) > 0;
        for (std::size_t at = 1; (at = text_.find(old, at)) != text_.npos; ++at)
            if (is_bound(at - 1) && is_bound(at + old.size()) && (all || below(2) == 0)) {
                text_.replace(at, old.size(), fresh);
                at += fresh.size();
            }
    }

    void change_number() {
        const std::size_t begin = std::min(somewhere("=[,") + 1, text_.size());
        const std::string old = text_.substr(begin, text_.find_first_not_of("-.0123456789e", begin) - begin);
        if (!old.empty())
            replace_some(old, old.find_first_of(".e") != old.npos ? pick(reals) : integer());
    }

    void change_rank() {
        const std::size_t at = somewhere("[,");
        const std::size_t next = text_.find_first_of(",] ", at + 1);
        if (next == text_.npos)
            return;
        if (below(2) == 0)
            text_.insert(at + 1, integer() + ',');
        else
            text_.erase(at + 1, next - at - (text_[next] == ',' ? 0 : 1));
    }

    void erase_word(std::size_t space) {
        if (space < text_.size())
            text_.erase(space, text_.find(' ', space + 1) - space);
    }
    void drop_word() { erase_word(somewhere(" ")); }
    void change_operator() { text_.replace(0, text_.find(' '), pick(catalog())->name); }

    void assign(std::string_view name, const std::string& value) {
        const std::string start = ' ' + std::string{name} + '=';
        erase_word(text_.find(start));
        text_ += start + value;
    }

    std::string value_for(const std::string& syntax) {
        if (syntax.starts_with("KIND")) {
            const std::string kind = value_for(find_operator("unary").options.front().syntax);
            return below(2) == 0 ? kind : kind + ',' + list(1 + below(2), true);
        }
        const std::size_t count = syntax.ends_with(",...") ? pick(std::array{0, 1, 1, 2, 2, 2, 3, 4, 4, 6, 9}) : 1;
        if (syntax.starts_with("INT") || syntax.starts_with("FLOAT"))
            return list(count, syntax.starts_with("FLOAT"));
        const Words choices = split(syntax.substr(0, syntax.find(',')), '|');
        std::string value;
        for (std::size_t i = 0; i < count; ++i)
            value += (i > 0 ? "," : "") + pick(choices);
        return value;
    }

    void set_option() {
        if (const std::vector<OptionInfo>& options = declaration().options; !options.empty()) {
            const OptionInfo& option = pick(options);
            assign(option.name, value_for(option.syntax));
        }
    }

    /// Like one that is there already, if there is one.
    void add_operand() {
        const Declaration& kind = declaration();
        const SlotInfo& slot = pick(kind.inputs.empty() || below(2) == 0 ? kind.outputs : kind.inputs);
        const std::string model = text_.substr(somewhere("="));
        const std::string word = model.substr(0, model.find(' '));
        assign(to_string(slot.numbered ? slot.slot[below(4)] : slot.slot),
               word.find('[') != word.npos ? word.substr(1)
                                           : std::string{pick(type_names)} + '[' + list(below(5)) + ']');
    }

    void add_attribute() {
        const std::size_t count = 1 + below(2) * below(4);
        const Words attributes{":constant",
                               ":channels-last",
                               ":strides[" + list(4) + ']',
                               ":alignment[" + integer() + ']',
                               ":scales[" + list(count, true) + ']',
                               ":zeros[" + list(count) + ']',
                               ":axis[" + integer() + ']'};
        if (const std::size_t end = somewhere("]"); end < text_.size())
            text_.insert(end + 1, pick(attributes));
    }

    std::string text_;
    std::mt19937 random_;
};

} // namespace

std::string mutate_call(std::string_view call, unsigned seed) { return Mutator{call, seed}.mutate(); }

} // namespace cleat::fuzz
