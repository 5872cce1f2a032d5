/* Typed values from the nodes of a document, with errors that name the key and its place.
 *
 * Every reader takes a NULL node for a key that was left out: it succeeds and leaves the default
 * that the caller put there. A key that is present without a value is an error. */
#pragma once

#include <stdint.h>

#include "base/element.h"
#include "harness/case/document.h"

/* Fails with "'key' must be WANTED, not what it is". */
bool field_mismatch(const Node *node, const char *wanted, Error *error);

/* Fails with "unknown WHAT 'name'", and the nearest known name or else all of them. */
bool error_unknown(Error *error, Location where, const char *what, const char *name,
                   const Strings *known);

/* Views a table that ends in NULL. */
Strings strings_of(const char *const *table);

/* Requires a mapping with only these keys, a table that ends in NULL; or with any, if it is NULL.
 */
bool field_mapping(const Node *node, const char *const *keys, Error *error);

/* Requires the mapping, if there is one, to have the key. */
bool field_required(const Node *mapping, const char *key, Error *error);

bool field_list(const Node *node, Error *error);
bool field_text(const Node *node, const char **text, Error *error);
bool field_flag(const Node *node, bool *flag, Error *error);
bool field_integer(const Node *node, int64_t least, int64_t most, int64_t *value, Error *error);

/* A finite number that is not negative. */
bool field_amount(const Node *node, double *value, Error *error);

/* One of a table that ends in NULL. */
bool field_choice(const Node *node, const char *const *choices, const char **choice, Error *error);

bool field_dtype(const Node *node, ElementType *dtype, Error *error);

/* A list of texts, or one text for a list of one. */
bool field_strings(const Node *node, Arena *arena, Strings *strings, Error *error);

/* A mapping of variables, as "NAME=value" or, for null, "NAME". */
bool field_environment(const Node *node, Arena *arena, Strings *variables, Error *error);

/* A command: a list of words, or a text that is split as a shell would, without expansions. */
bool field_words(const Node *node, Arena *arena, Strings *words, Error *error);

/* Requires a format version that this program reads. */
bool field_version(const Node *node, Error *error);

/* What a scalar spells, whether or not it is quoted. Reals include .nan, .inf, nan and inf. */
bool scalar_flag(const Node *node, bool *flag);
bool scalar_integer(const Node *node, int64_t *value);
bool scalar_real(const Node *node, double *value);
