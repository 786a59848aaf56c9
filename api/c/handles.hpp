// The handles that more than one file sees.
#pragma once

#include <cleat.h>
#include <cleat/operator.hpp>

#include "c/keep_alive.hpp"

struct cleat_context {
    cleat::Context value;
};

struct cleat_operator {
    explicit cleat_operator(cleat::Operator configured);

    cleat::Operator value;
    cleat::c::KeepAlive kept;
    cleat_operator_info info;
};
