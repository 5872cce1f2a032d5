/* `fusec --driver`: the reference driver of docs/protocol.md. */
#pragma once

#include <stdio.h>

#include "base/error.h"

enum {
    DRIVER_REQUESTS = 3,
    DRIVER_EVENTS = 4,
};

/* Answers requests until their descriptor closes, and then closes it. Programs print to `output`.
 * It fails only if a descriptor cannot be used. */
bool driver_serve(int requests, int events, FILE *output, Error *error);
