#pragma once

#include <cleat/declaration.hpp>

#include <any>
#include <string>

namespace cleat::tools {

/// A valid call to tune. Its operands are dense.
struct Task {
    std::string name;
    const Declaration* declaration;
    Operands operands;
    std::any options;
    /// Whether the options allow a product to round its f32 factors.
    bool permits_tf32 = false;

    [[nodiscard]] Operator configure(const Context& context) const {
        return declaration->configure(context, operands, options);
    }
};

} // namespace cleat::tools
