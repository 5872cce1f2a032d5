#include "harness/case/field.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "harness/case/words.h"

enum {
    MAX_NUMBER_LENGTH = 64,
};

bool field_mismatch(const Node *node, const char *wanted, Error *error) {
    if (node_is_null(node)) {
        return error_at(error, node->where, "'%s' has no value; it must be %s", node->key, wanted);
    }
    if (node->kind == NODE_SCALAR) {
        int length = (int)strcspn(node->text, "\n");
        return error_at(error, node->where, "'%s' must be %s, not '%.*s'", node->key, wanted,
                        length < 60 ? length : 60, node->text);
    }
    return error_at(error, node->where, "'%s' must be %s, not a %s", node->key, wanted,
                    node->kind == NODE_LIST ? "list" : "mapping");
}

bool error_unknown(Error *error, Location where, const char *what, const char *name,
                   const Strings *known) {
    const char *nearest = string_nearest(name, known->items, known->count);
    if (nearest) {
        return error_at(error, where, "unknown %s '%.80s'; did you mean '%s'?", what, name,
                        nearest);
    }
    Text all = {0};
    strings_join(known, &all);
    error_at(error, where, "unknown %s '%.80s'; the choices are: %s", what, name,
             known->count ? text_string(&all) : "none");
    text_free(&all);
    return false;
}

Strings strings_of(const char *const *table) {
    Strings strings = {.items = (const char **)table};
    while (table[strings.count]) {
        strings.count++;
    }
    return strings;
}

bool field_mapping(const Node *node, const char *const *keys, Error *error) {
    if (node && node->kind != NODE_MAPPING) {
        return field_mismatch(node, "a mapping", error);
    }
    if (node && keys) {
        Strings known = strings_of(keys);
        FOR_EACH(child, &node->children) {
            /* Keys that start with "x-" are the user's own, to hold anchors for instance. */
            if (!strings_contain(&known, child->key) && !string_starts_with(child->key, "x-")) {
                return error_unknown(error, child->key_where, "key", child->key, &known);
            }
        }
    }
    return true;
}

bool field_required(const Node *mapping, const char *key, Error *error) {
    return !mapping || node_get(mapping, key) ||
           error_at(error, mapping->key_where, "'%s' needs the key '%s'", mapping->key, key);
}

bool field_list(const Node *node, Error *error) {
    return !node || node->kind == NODE_LIST || field_mismatch(node, "a list", error);
}

bool field_text(const Node *node, const char **text, Error *error) {
    if (node && (node->kind != NODE_SCALAR || node_is_null(node))) {
        return field_mismatch(
            node, node->kind == NODE_MAPPING ? "text (in quotes, if it holds ': ')" : "text",
            error);
    }
    if (node) {
        *text = node->text;
    }
    return true;
}

bool scalar_flag(const Node *node, bool *flag) {
    static const char *const spellings[] = {"false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; node->kind == NODE_SCALAR && i < COUNT(spellings); i++) {
        if (strcasecmp(node->text, spellings[i]) == 0) {
            *flag = i % 2;
            return true;
        }
    }
    return false;
}

/* Copies the scalar without the underscores that may group its digits. */
static bool copy_digits(const Node *node, char digits[MAX_NUMBER_LENGTH]) {
    if (node->kind != NODE_SCALAR || strchr(" \t\n_", *node->text) ||
        strlen(node->text) >= MAX_NUMBER_LENGTH) {
        return false;
    }
    for (const char *at = node->text; *at; at++) {
        if (*at != '_') {
            *digits++ = *at;
        }
    }
    *digits = '\0';
    return true;
}

bool scalar_integer(const Node *node, int64_t *value) {
    char digits[MAX_NUMBER_LENGTH];
    if (!copy_digits(node, digits)) {
        return false;
    }
    char *end = NULL;
    errno = 0;
    *value = strtoll(digits, &end, strcasestr(digits, "0x") ? 16 : 10);
    return !*end && !errno;
}

bool scalar_real(const Node *node, double *value) {
    char digits[MAX_NUMBER_LENGTH];
    if (!copy_digits(node, digits)) {
        return false;
    }
    char *dot = digits + (*digits == '-' || *digits == '+');
    if (strcasecmp(dot, ".inf") == 0 || strcasecmp(dot, ".nan") == 0) {
        memmove(dot, dot + 1, strlen(dot));
    }
    char *end = NULL;
    *value = strtod(digits, &end);
    return !*end;
}

bool field_flag(const Node *node, bool *flag, Error *error) {
    return !node || scalar_flag(node, flag) || field_mismatch(node, "true or false", error);
}

bool field_integer(const Node *node, int64_t least, int64_t most, int64_t *value, Error *error) {
    if (node && !scalar_integer(node, value)) {
        return field_mismatch(node, "a whole number", error);
    }
    if (node && (*value < least || *value > most)) {
        return error_at(error, node->where, "'%s' must be at %s %" PRId64 ", not %s", node->key,
                        *value < least ? "least" : "most", *value < least ? least : most,
                        node->text);
    }
    return true;
}

bool field_amount(const Node *node, double *value, Error *error) {
    return !node || (scalar_real(node, value) && isfinite(*value) && *value >= 0) ||
           field_mismatch(node, "a number that is not negative", error);
}

bool field_choice(const Node *node, const char *const *choices, const char **choice, Error *error) {
    Strings known = strings_of(choices);
    return !node || (field_text(node, choice, error) &&
                     (strings_contain(&known, *choice) ||
                      error_unknown(error, node->where, node->key, *choice, &known)));
}

bool field_dtype(const Node *node, ElementType *dtype, Error *error) {
    const char *name = NULL;
    if (!node || !field_text(node, &name, error)) {
        return !node;
    }
    const char *names[ELEMENT_TYPE_COUNT];
    for (ElementType each = 0; each < ELEMENT_TYPE_COUNT; each++) {
        names[each] = element_info(each)->name;
    }
    name += string_starts_with(name, "torch.") ? strlen("torch.") : 0;
    return element_parse(name, dtype) ||
           error_unknown(error, node->where, "dtype", name, &(Strings){names, ELEMENT_TYPE_COUNT});
}

bool field_strings(const Node *node, Arena *arena, Strings *strings, Error *error) {
    if (!node) {
        return true;
    }
    LIST_RESERVE(strings, arena, node->children.count + 1);
    if (node->kind != NODE_LIST) {
        return field_text(node, LIST_ADD(strings), error);
    }
    FOR_EACH(child, &node->children) {
        if (!field_text(child, LIST_ADD(strings), error)) {
            return false;
        }
    }
    return true;
}

bool field_environment(const Node *node, Arena *arena, Strings *variables, Error *error) {
    if (!node || !field_mapping(node, NULL, error)) {
        return !node;
    }
    LIST_RESERVE(variables, arena, node->children.count);
    FOR_EACH(child, &node->children) {
        const char *value = NULL;
        if (!*child->key || strchr(child->key, '=')) {
            return error_at(error, child->key_where, "'%s' cannot name a variable", child->key);
        }
        if (!node_is_null(child) && !field_text(child, &value, error)) {
            return false;
        }
        *LIST_ADD(variables) = value ? arena_format(arena, "%s=%s", child->key, value) : child->key;
    }
    return true;
}

bool field_words(const Node *node, Arena *arena, Strings *words, Error *error) {
    if (!node) {
        return true;
    }
    if (!field_strings(node, arena, words, error)) {
        return false;
    }
    if (node->kind == NODE_SCALAR && !words_split(node->text, arena, words, error)) {
        error->where = node->where;
        return false;
    }
    return words->count || error_at(error, node->where, "'%s' is empty", node->key);
}

bool field_version(const Node *node, Error *error) {
    int64_t version = 1;
    return field_integer(node, 1, INT64_MAX, &version, error) &&
           (version == 1 ||
            error_at(error, node->where,
                     "the file is of version %s, and this fusecheck reads only version 1",
                     node->text));
}
