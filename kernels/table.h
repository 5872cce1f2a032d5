/* Tables that the C compiler keeps complete.
 *
 * A fact that every backend shares is a column of an X-macro row, and a row that lacks a column
 * does not compile. What one backend does for each row is a switch with no default, which the build
 * refuses (-Werror=switch) unless it has every case. */
#pragma once

#include <stdlib.h>

/* Follows a switch whose every case returns. */
#define UNREACHABLE() abort()
