/* Convolution and its two gradients on the CPU, in terms of sweeps. */
#pragma once

#include "kernels/cpu/follower.h"
#include "kernels/cpu/workshop.h"
#include "kernels/device.h"

/* If it finds whole rows of the output at a time, it gives them to the follower, which may be NULL,
 * and does not store them. */
bool convolve(Workshop *workshop, const Convolution *convolution, Follower *follower, Error *error);
