/* Shrinks a program for as long as it fails in the same way. */
#pragma once

#include "harness/fuzz/edits.h"
#include "harness/fuzz/examiner.h"

/* A program that fails, and how. */
typedef struct {
    Program program;
    Symptom symptom;
} Culprit;

/* Applies the edits until none helps, or the monotonic clock passes `deadline`. */
void culprit_reduce(Culprit *culprit, const Edit *edits, Examiner *examiner, double deadline);
