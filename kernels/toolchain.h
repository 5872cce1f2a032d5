/* Turns source text into loaded shared objects, by way of the kernel cache and a system compiler.
 */
#pragma once

#include "base/error.h"
#include "kernels/cache.h"

typedef struct {
    const char *program;      /* such as "cc"; looked up on PATH */
    const char *const *flags; /* ends in NULL; names the language, as in "-x", "c". The toolchain
                               * adds -shared, -fPIC, the input and the output. */
    const Cache *cache;
    int jobs; /* how many compilers may run at once */
} Toolchain;

/* $FUSEC_CC, else cc. */
const char *toolchain_default_program(void);

typedef struct SharedObject SharedObject;

/* Makes objects[i] from sources[i]. After a failure no object is left loaded. */
bool toolchain_build(const Toolchain *toolchain, const Text *sources, size_t count,
                     SharedObject **objects, Error *error);

/* The address of an exported function or variable, or NULL. */
void *shared_object_symbol(const SharedObject *object, const char *name);

bool shared_object_was_cached(const SharedObject *object);
void shared_object_close(SharedObject *object);
