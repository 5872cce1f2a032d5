/* A YAML document as a tree whose nodes know their place.
 *
 * Aliases and merge keys are resolved, and keys are unique. Scalars stay text: what they mean is up
 * to the reader that asks for them (see field.h). Nodes are never changed once they are shared. */
#pragma once

#include "base/error.h"
#include "harness/case/list.h"

typedef enum {
    NODE_SCALAR,
    NODE_LIST,
    NODE_MAPPING,
} NodeKind;

typedef struct Node Node;

struct Node {
    NodeKind kind;
    Location where;
    const char *key; /* in its mapping; the items of a list have the list's */
    Location key_where;
    const char *text; /* of a scalar */
    bool is_plain;    /* not quoted, so it may be a number, a truth value or null */
    bool is_block;    /* written under a `|`; `where` is then the place of its first character */
    LIST(Node) children;
};

/* Takes UTF-8, or UTF-16 with a byte-order mark. `file` names the text in locations, and is
 * borrowed. An empty document is an empty mapping. */
const Node *document_parse(const char *bytes, size_t size, const char *file, Arena *arena,
                           Error *error);
const Node *document_read(const char *path, Arena *arena, Error *error);

/* Appends YAML that reads back as the same mapping. */
void document_write(const Node *mapping, Text *out);

/* Returns NULL if `mapping` is NULL, is not a mapping, or lacks the key. */
const Node *node_get(const Node *mapping, const char *key);

bool node_is_null(const Node *node);

/* A scalar that is written with quotes if it needs them, or one that is written as it is. */
Node node_string(const char *text);
Node node_plain(const char *text);

/* These return changed copies. A NULL mapping or list is an empty one; a NULL value removes. */
const Node *node_with(Arena *arena, const Node *mapping, const char *key, const Node *value);
const Node *node_with_item(Arena *arena, const Node *list, size_t index, const Node *value);
