/* Convolution and its two gradients on the CPU, in terms of sweeps. */
#pragma once

#include "kernels/cpu/workshop.h"
#include "kernels/device.h"

bool convolve(Workshop *workshop, const Convolution *convolution, Error *error);
