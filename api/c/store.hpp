#pragma once

#include <cleat.h>
#include <cleat/program_store.hpp>

namespace cleat::c {

/// Null if the user's cache is meant and there is none.
std::shared_ptr<ProgramStore> read_store(const cleat_store& store);

} // namespace cleat::c
