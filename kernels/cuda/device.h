/* The CUDA device: the first GPU, or with FUSEC_CUDA=emulate the emulator. */
#pragma once

#include "kernels/device.h"

Device *cuda_device_open(Error *error);
