/* Every bound on what the harness reads. docs/cases.md lists them for users. */
#pragma once

#include <stddef.h>

enum {
    MAX_TEXT_FILE_BYTES = 16 << 20, /* a case, a program or fusecheck.yaml */
    MAX_GOLDEN_BYTES = 256 << 20,
    MAX_RESULT_FILE_BYTES = 1 << 30,
    MAX_OUTPUT_BYTES = 16 << 20, /* what one run prints */
    MAX_EVENT_BYTES = 128 << 20, /* what a driver sends about one run */
    MAX_YAML_DEPTH = 64,
    MAX_YAML_NODES = 1000000, /* counted as if every alias were written out */
    MAX_VARIANTS = 4096,
};

#define MAX_INPUT_BYTES ((size_t)4 << 30)
