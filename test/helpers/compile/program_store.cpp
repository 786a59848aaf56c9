// Programs kept between contexts: the entries, and what a context makes of them.
#include "helpers/compile/stored_program.hpp"
#include "spy/spy.hpp"
#include "support/catch.hpp"
#include "support/fixture.hpp"
#include "support/oracle.hpp"
#include "support/threads.hpp"

#include <cleat/program_store.hpp>

#include <algorithm>
#include <map>
#include <mutex>

namespace cleat::test::program_store_test {
namespace {

using Bytes = std::vector<std::byte>;

Bytes bytes_of(std::string_view text) {
    const std::span bytes = std::as_bytes(std::span{text});
    return {bytes.begin(), bytes.end()};
}

/// A context saves just what it had to compile.
struct MemoryStore : ProgramStore {
    Bytes load(const std::string& key) override {
        const std::lock_guard lock{mutex};
        return entries.contains(key) ? entries.at(key) : Bytes{};
    }
    void save(const std::string& key, std::span<const std::byte> entry) override {
        const std::lock_guard lock{mutex};
        entries[key].assign(entry.begin(), entry.end());
        ++saves;
    }

    std::mutex mutex;
    std::map<std::string, Bytes> entries;
    int saves = 0;
};

constexpr const char* fill = "fill dst=f32[5] value=2";

/// Configures, runs and checks in a new context.
void try_with(const std::shared_ptr<ProgramStore>& store, std::string_view line = fill) {
    const Case test_case = parse_case(line).completed();
    const Oracle oracle{test_case};
    const Operator op = test_case.configure(Context{runtime().opencl(), runtime().device(), store});
    oracle.check(Fixture{op, oracle.inputs()}.run(runtime().make_queue()));
}

TEST_CASE("an entry in format 1 opens", "[store]") {
    using namespace std::string_view_literals;
    const std::string key = "53fb78003a8574531d4aa69f94e2e666";
    const Bytes entry = bytes_of("cleat-program 1\n"
                                 "\xa2\x4a\xcc\xe0\x86\x5b\x2d\x58\x35\x0f\x19\x7a\xcf\x1f\x3f\xba"
                                 ".version 8.0"sv);
    CHECK(detail::key_of({"device", "options", "source"}) == key);
    CHECK(std::ranges::equal(detail::unseal(key, entry), bytes_of(".version 8.0")));
    CHECK(detail::seal(key, bytes_of(".version 8.0")) == entry);
}

TEST_CASE("an entry with any bit changed, cut short, or under another key does not open", "[store]") {
    const Bytes entry = detail::seal("key", bytes_of("binary"));
    CHECK(detail::unseal("other", entry).empty());
    CHECK(detail::key_of({"ab", "c"}) != detail::key_of({"a", "bc"}));
    for (std::size_t bit = 0; bit < 8 * entry.size(); ++bit) {
        Bytes damaged = entry;
        damaged[bit / 8] ^= std::byte{1} << (bit % 8);
        REQUIRE(detail::unseal("key", damaged).empty());
        REQUIRE(detail::unseal("key", std::span{entry}.first(bit / 8)).empty());
    }
}

TEST_CASE("a later context compiles only what the store lacks", "[store]") {
    const auto store = std::make_shared<MemoryStore>();
    try_with(store);
    try_with(store, "fill dst=f32[9] value=3");
    CHECK(store->saves == 1);
    try_with(store, "fill dst=u8[5] value=2");
    CHECK(store->saves == 2);

    const char* const product = "gemm a=f16[256,512] b=f16[512,256]:const";
    try_with(store, product);
    const int saves = store->saves;
    try_with(store, product);
    CHECK(store->saves == saves);
}

TEST_CASE("a bad entry costs a rebuild, and is replaced", "[store]") {
    const auto store = std::make_shared<MemoryStore>();
    try_with(store);
    Bytes& entry = store->entries.begin()->second;
    const Spy spy;
    const auto builds = [&] { return std::ranges::count(spy.slow_calls, "clBuildProgram"); };

    entry[entry.size() / 2] ^= std::byte{1};
    try_with(store);
    CHECK(builds() == 1); // The driver never saw it.
    CHECK(store->saves == 2);
    try_with(store);
    CHECK(store->saves == 2);
}

TEST_CASE("a binary that the driver refuses costs a rebuild", "[store]") {
    const auto store = std::make_shared<MemoryStore>();
    try_with(store);
    Spy spy;
    spy.builds_to_refuse = 1;
    try_with(store);
    CHECK(store->saves == 2);
}

TEST_CASE("a store that throws costs a rebuild", "[store]") {
    struct Broken : ProgramStore {
        Bytes load(const std::string& /*key*/) override { throw std::runtime_error{"no disk"}; }
        void save(const std::string& /*key*/, std::span<const std::byte> /*entry*/) override { throw std::bad_alloc{}; }
    };
    CHECK_NOTHROW(try_with(std::make_shared<Broken>()));
}

TEST_CASE("contexts on several threads share a store", "[store][threads]") {
    const auto store = std::make_shared<MemoryStore>();
    try_with(store);
    in_threads([&](int /*thread*/) { try_with(store); });
    CHECK(store->saves == 1);
}

} // namespace
} // namespace cleat::test::program_store_test
