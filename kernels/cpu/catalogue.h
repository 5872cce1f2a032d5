/* All the kernels that a device has compiled. Equal kernels share an executable, and stages with
 * equal source share a function, so the C compiler sees each text once. */
#pragma once

#include "base/map.h"
#include "kernels/cpu/pipeline.h"
#include "kernels/device.h"
#include "kernels/toolchain.h"

/* A zeroed Catalogue is empty and ready. */
typedef struct {
    Map pipelines; /* by kernel_key */
    Map functions; /* by source */
    ARRAY(SharedObject *) objects;
} Catalogue;

/* Each executable is a Pipeline. */
bool catalogue_compile(Catalogue *catalogue, const Kernel *const *kernels, size_t count,
                       Executable **executables, Timers *timers, Error *error);

void catalogue_free(Catalogue *catalogue);

/* The source of the kernel's stages. */
void catalogue_print(const Kernel *kernel, Text *out);
