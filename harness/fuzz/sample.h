/* A program, read back from its text as a case, with its inputs made. */
#pragma once

#include "harness/case/case.h"
#include "harness/fuzz/source.h"

typedef struct {
    Arena arena;
    Case test;
    InputTensors inputs;
} Sample;

/* Whatever it returns, the caller frees the sample. */
bool sample_make(const Suite *suite, Target target, const Program *program, Shake shake,
                 Sample *sample, Error *error);
void sample_free(Sample *sample);
