#include "support/errors.hpp"

#include "spy/spy.hpp"
#include "support/catch.hpp"

#include <cctype>

namespace cleat::test {

bool mentions(std::string_view text, std::string_view word) {
    const auto is_letter = [&](std::size_t at) {
        return at < text.size() && (std::isalnum(static_cast<unsigned char>(text[at])) || text[at] == '_');
    };
    for (std::size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1))
        if (!is_letter(at - 1) && !is_letter(at + word.size()))
            return true;
    return false;
}

void check_refused(ErrorCode code, std::initializer_list<std::string_view> words, const std::function<void()>& action) {
    std::string wanted;
    for (const std::string_view word : words)
        wanted.append(" '").append(word).append("'");
    INFO("expecting an error that mentions" << wanted);
    const Spy spy;
    try {
        action();
        FAIL_CHECK("nothing was thrown");
    } catch (const Error& error) {
        INFO("got: " << error.what());
        CHECK(error.code() == code);
        for (const std::string_view word : words)
            CHECK(mentions(error.what(), word));
    }
    CHECK(spy.commands.empty());
}

} // namespace cleat::test
