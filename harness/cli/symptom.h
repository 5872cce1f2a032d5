/* What is wrong with a case at the bad end of a bisection, and whether another commit has it. */
#pragma once

#include "harness/git/bisection.h"
#include "harness/judge/golden_store.h"
#include "harness/measure/checkout.h"

typedef struct {
    Checkout *good;
    const GoldenStore *goldens; /* the working tree's */
    bool uses_own_copies;       /* of the cases and goldens, where a commit has them */
    double seconds;             /* when to give up on timings */
} Clinic;

typedef struct {
    const Case *test;
    bool is_a_slowdown; /* or any other loss against the good commit; else the case fails */
    const char *cause;  /* NULL until it is known */
} Symptom;

/* Each of these appends to `report` what it found. */

/* Looks for a symptom at the bad commit, and fills it in if it returns MARK_BAD. */
Mark symptom_find(const Clinic *clinic, Checkout *bad, Symptom *symptom, Arena *arena,
                  Text *report);

/* MARK_SKIP means that the commit cannot run the case, or that noise leaves it undecided. */
Mark symptom_test(const Clinic *clinic, Checkout *commit, const Symptom *symptom, Text *report);
