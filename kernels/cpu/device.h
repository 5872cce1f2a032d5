/* The CPU as a device. */
#pragma once

#include "kernels/device.h"

Device *cpu_device_open(void);
