/* What a graph takes from its host and gives back, which its program must know at every run. */
#pragma once

#include "compiler/api/fusec.h"
#include "compiler/ops/external.h"

typedef struct {
    const char *name;
    Layout layout;
} DeclaredInput;

typedef struct {
    const char *name;
    Scalar symbol;
} DeclaredNumber;

/* A symbol that each run reads from a size or a stride of an input. */
typedef struct {
    const char *name;
    Scalar symbol;
    bool is_found; /* in some input's type; until then the rest is unset */
    size_t input;
    int dim;
    bool is_stride;
} DeclaredSize;

/* Names and sizes live in the arena of the graph's symbols, as does each HostExternal. */
typedef struct {
    ARRAY(DeclaredInput) inputs;
    ARRAY(DeclaredNumber) numbers;
    ARRAY(DeclaredSize *) sizes;
    size_t output_count;
} Interface;

static inline void interface_free(Interface *interface) {
    ARRAY_FREE(&interface->inputs);
    ARRAY_FREE(&interface->numbers);
    ARRAY_FREE(&interface->sizes);
}

/* Every External that the library makes is the start of one of these. */
typedef struct {
    External external;
    bool (*function)(void *user, const FusecExternalCall *call);
    void (*release)(void *user, void *owner);
    void *user;
    const Scalar *numbers;
    size_t number_count;
} HostExternal;
