/* What a file tests/NAME_fuzz.c defines for libFuzzer. `make fuzz` finds and runs them all. */
#pragma once

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
