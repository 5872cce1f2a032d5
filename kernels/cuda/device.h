/* The CUDA device: the host's GPU or else the first, or with FUSEC_CUDA=emulate the emulator. */
#pragma once

#include "kernels/device.h"

/* `host` may be NULL. A device with a host's memory must not record. */
Device *cuda_device_open(const Host *host, Error *error);

/* Whether that failed only because the machine has no GPU. */
bool cuda_is_absent(const Error *error);

/* Sends later work to a host's CUstream, or with NULL to the default stream. Memory is reused in
 * the order of one stream, so a change waits for the work on the old one. Under `never_waits`
 * that is the host's concern, except for the workspace of cuBLAS. */
bool cuda_device_use_stream(Device *device, void *stream, Error *error);
