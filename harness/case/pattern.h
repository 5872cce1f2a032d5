/* Regular expressions (PCRE2), and the scrub rules that are made of them.
 *
 * A pattern lives in an arena, and any number of threads may use it. `^` and `$` match at lines. */
#pragma once

#include "harness/case/document.h"

typedef struct Pattern Pattern;

const Pattern *pattern_compile(const char *source, Arena *arena, Error *error);
bool pattern_matches(const Pattern *pattern, const char *text);

/* Also true if the search gave up, as it does on a pattern that backtracks without end. */
bool pattern_may_match(const Pattern *pattern, const char *text);

/* A pattern written in a document. */
bool field_pattern(const Node *node, Arena *arena, const Pattern **pattern, Error *error);

typedef struct {
    const Pattern *pattern;
    const char *replacement; /* $1 or ${name} stands for a group, and $$ for a dollar */
    Location where;
} ScrubRule;

typedef LIST(ScrubRule) ScrubRules;

extern const char *const scrub_keys[];

/* A list of {pattern, replace}; a bare text is a pattern whose matches are dropped. */
bool scrub_rules_read(const Node *node, Arena *arena, ScrubRules *rules, Error *error);

/* `table` holds a pattern and its replacement in turn, and ends in NULL. */
bool scrub_rules_compile(const char *const *table, Arena *arena, ScrubRules *rules, Error *error);

/* Rewrites the text with each rule in turn. */
bool scrub_apply(const ScrubRules *rules, Text *text, Error *error);
