/* The command line of fusec. */
#pragma once

#include <stdio.h>

enum {
    EXIT_PROGRAM_FAILED = 1,
    EXIT_WRONG_CALL = 2,
};

/* Returns the exit status. */
int command_run(int count, char *const *arguments, FILE *output, FILE *errors);
