/* Tables that the C compiler keeps complete.
 *
 * A fact that every backend shares is a column of an X-macro row, and a row that lacks a column
 * does not compile. What one backend does for each row is a switch with no default, which the build
 * refuses (-Werror=switch) unless it has every case. */
#pragma once

#include <stdlib.h>

/* Follows a switch whose every case returns. */
#define UNREACHABLE() abort()

/* Where a backend keeps rows of its own, this checks that `ROWS(X)` has `count` of them. The build
 * also refuses two rows with one index (-Werror=override-init), so none is missing. */
#define TABLE_ROW_AS_ONE(...) +1 /* NOLINT(bugprone-macro-parentheses) */
#define TABLE_IS_COMPLETE(ROWS, count)                                                             \
    _Static_assert(0 ROWS(TABLE_ROW_AS_ONE) == (count), #ROWS " lacks a row")
