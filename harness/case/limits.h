/* Every bound on what the harness reads. docs/limits.md lists them for users. */
#pragma once

#include <stddef.h>

enum {
    MAX_TEXT_FILE_BYTES = 16 << 20, /* a case, a program or fusecheck.yaml */
    MAX_GOLDEN_BYTES = 256 << 20,
    MAX_RESULT_FILE_BYTES = 1 << 30,
    MAX_OUTPUT_BYTES = 16 << 20, /* what one run prints */
    MAX_EVENT_BYTES = 128 << 20, /* what a driver sends about one run */
    MAX_EVENTS = 500000,         /* a small one takes thirty times its size in memory */
};

/* Values and their text are counted as if every alias were written out. */
enum {
    MAX_YAML_DEPTH = 64,
    MAX_YAML_KEYS = 4096, /* of one mapping */
    MAX_YAML_NODES = 1000000,
    MAX_YAML_TEXT_BYTES = 2 * MAX_TEXT_FILE_BYTES,
};

enum {
    MAX_VARIANTS = 4096,
    MAX_MATRIX_KEYS = 32,
    MAX_VARIANT_NAME_BYTES = 1024,
    MAX_VARIANT_SETTINGS = 100000, /* inputs and params, summed over the variants */
};

/* The bytes that one scrub rule may walk over: a sum of these two. */
enum {
    MAX_SCRUB_STEPS = 1 << 26,
    MAX_SCRUB_STEPS_PER_BYTE = 256,
};

#define MAX_INPUT_BYTES ((size_t)4 << 30)
