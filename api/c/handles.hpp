// The handles that more than one file sees.
#pragma once

#include <cleat.h>
#include <cleat/operator.hpp>

#include "c/shelf.hpp"

struct cleat_context {
    cleat::Context value;
};

struct cleat_operator {
    explicit cleat_operator(cleat::Operator configured);

    cleat::Operator value;
    cleat::c::Shelf shelf;
    cleat_operator_info info;
};
