/* An empty suite in a temporary folder, as the state of a group of tests. */
#pragma once

#include "harness/case/case.h"

int scratch_suite_open(void **state);
int scratch_suite_close(void **state);

/* The cases of this text, as if it were the file a.yaml. They live as long as the suite. */
Cases scratch_cases(Suite *suite, const char *driver, const char *text);
