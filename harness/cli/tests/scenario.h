/* Tests of the whole program, as short shell scripts.
 *
 * Each runs in a new suite whose driver is scripted_driver.sh, with fusecheck on PATH and an empty
 * TMPDIR, which must be empty again at the end. `put FILE LINE...` writes a file, `quietly COMMAND`
 * hides output. A set-up that fails ends the script with status 99. */
#pragma once

#include <stddef.h>

enum {
    MAX_TEXTS = 6,
};

typedef struct {
    const char *rule;
    const char *setup;
    const char *command;
    int status;
    const char *shows[MAX_TEXTS]; /* in this order; one that starts with '!' must not occur */
} Scenario;

/* Runs them all, and then fails the test if any went wrong. */
void scenarios_check(const Scenario *scenarios, size_t count);
