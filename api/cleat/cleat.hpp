// All of cleat.
#pragma once

#include <cleat/declaration.hpp>
#include <cleat/host.hpp>
#include <cleat/operators.hpp>
#include <cleat/planner.hpp>
#include <cleat/program_store.hpp>
#include <cleat/sequence.hpp>
#include <cleat/tuning.hpp>
#include <cleat/workspace_pool.hpp>
