/* Private folders under $TMPDIR that do not pile up.
 *
 * Each is locked for as long as it is in use. The lock goes with its process, however that ends, so
 * the first folder that a process opens also clears away those that dead ones of this user left. */
#pragma once

#include "base/error.h"

typedef struct Scratch Scratch;

Scratch *scratch_open(Error *error);

/* Absolute, since a child may start in another folder. */
const char *scratch_path(const Scratch *scratch);

/* Removes the folder. Accepts NULL. */
void scratch_close(Scratch *scratch);

/* Removes every open folder, for a program that must exit at once. It allocates nothing. Afterwards
 * any thread that opens or closes one blocks for good. */
void scratch_remove_all(void);
