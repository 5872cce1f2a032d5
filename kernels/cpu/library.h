/* All the kernels that a device has compiled. Equal kernels share an executable, and stages with
 * equal source share a function, so the C compiler sees each text once. */
#pragma once

#include "base/map.h"
#include "kernels/cpu/program.h"
#include "kernels/device.h"
#include "kernels/toolchain.h"

/* A zeroed Library is empty and ready. */
typedef struct {
    Map programs;  /* by kernel_key */
    Map functions; /* by source */
    ARRAY(SharedObject *) objects;
} Library;

/* Each executable is a Program. */
bool library_compile(Library *library, const Kernel *const *kernels, size_t count,
                     Executable **executables, Timers *timers, Error *error);

void kernel_library_free(Library *library);

/* The source of the kernel's stages. */
void library_print(const Kernel *kernel, Text *out);
