#include "support.h"

#include "common/device.hpp"

cl_device_id test_device() { return cleat::tools::select_device()(); }
