/* The CPU as a device. */
#pragma once

#include "kernels/device.h"

/* This is cheap: threads and the C compiler are found when first needed. `host` may be NULL.
 */
Device *cpu_device_open(const Host *host);
