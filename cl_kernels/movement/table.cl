// Brings a piece of a descriptor's table to the device. It travels as an argument, because nothing else may write to a
// buffer from the host.
#include "args/elementwise.h"
#include "common.h"

KERNEL void write_table(OUTPUT(table), SCALARS(TableArgs args)) {
    const INDEXED uint* const words = args.words;
    for (uint i = 0; i < args.count; ++i)
        ((global uint*)TENSOR(table))[i] = words[i];
}
