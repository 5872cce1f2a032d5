/* The compiler that a case is judged on: a driver and, under `torch`, a torch.compile backend. */
#pragma once

#include "harness/case/document.h"

#define BACKEND_DRIVER "torch"

/* Either may be NULL: for what the suite prefers, and for PyTorch's own default. */
typedef struct {
    const char *driver;
    const char *backend;
} Target;

/* A backend is a registered name, or `module:function`. */
bool backend_check(const char *name, Location where, Error *error);
bool field_backend(const Node *node, const char **backend, Error *error);

/* The folder under golden/, such as "torch" or "torch+aot_eager". */
const char *target_folder(Target target, Arena *arena);
