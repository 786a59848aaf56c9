// The primitives of tensor cores, or their emulation.
#pragma once

#if EMULATE_PTX
#include "arch/ptx_emulation.h"
#else
#include "arch/ptx.h"
#endif
