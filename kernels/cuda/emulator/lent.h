/* Host memory that emulated kernels may reach, so that a host's own tensors can stand in for a
 * GPU's.
 *
 * Loans hold for the whole process, and must not change while a kernel runs on another thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* With no bytes, it ends the loan that starts there. Returns false if the range runs into another
 * loan, or if memory has run out. */
bool lent_set(void *start, size_t bytes);

/* NULL unless the range lies inside one loan. */
char *lent_reach(uintptr_t address, size_t bytes);
