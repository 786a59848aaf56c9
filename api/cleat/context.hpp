#pragma once

#include <cleat/opencl.hpp>
#include <cleat/variant.hpp>

#include <cstddef>
#include <memory>
#include <string>

namespace [[gnu::visibility("default")]] cleat {

class ProgramStore;
class Tuning;

namespace detail {
struct ContextState;
}

/// One device of the host's OpenCL context, and the programs compiled for it. Copies share both. Thread-safe.
class Context {
public:
    /// Retains both handles for as long as any copy, or any operator configured from one, lives. With a `store`, it
    /// compiles only the programs that are not there.
    Context(cl_context context, cl_device_id device, std::shared_ptr<ProgramStore> store = nullptr);

    /// A copy under which `configure` takes the named kernel variant, or throws why it cannot.
    /// `Declaration::variants` lists the names; an empty one restores the automatic choice.
    [[nodiscard]] Context with_variant(std::string name) const;
    /// A copy under which `configure` takes the variants that `cleat tune` found best, unless one is forced.
    [[nodiscard]] Context with_tuning(Tuning tuning) const;
    /// A copy under which `configure` never waits for a compiler or a store. It takes the best kernels among the
    /// programs that the other copies have by then, and throws `unsupported` if none will do.
    [[nodiscard]] Context without_compiling() const;

    [[nodiscard]] cl_context handle() const noexcept;
    [[nodiscard]] cl_device_id device() const noexcept;
    [[nodiscard]] bool has(Capability capability) const noexcept;
    [[nodiscard]] const std::string& variant() const noexcept { return variant_; }
    /// Null if it has none.
    [[nodiscard]] const Tuning* tuning() const noexcept { return tuning_.get(); }
    /// How many programs it has compiled, or taken from its store, so far.
    [[nodiscard]] std::size_t program_count() const;

private:
    friend struct detail::ContextState;
    std::shared_ptr<detail::ContextState> state_;
    std::string variant_;
    std::shared_ptr<const Tuning> tuning_;
    bool compiles_ = true;
};

} // namespace cleat
