/* Command lines as words. Quotes and backslashes work as in a shell; nothing is ever expanded. */
#pragma once

#include "base/error.h"
#include "harness/case/list.h"

/* A NULL follows the last word. A bare `|`, `>`, `&&`, line break or the like is an error, since no
 * shell will be there to obey it. */
bool words_split(const char *line, Arena *arena, Strings *words, Error *error);

/* Appends the word so that a shell, or words_split, reads it back unchanged. */
void word_quote(const char *word, Text *out);
