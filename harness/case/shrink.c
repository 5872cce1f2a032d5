#include "harness/case/shrink.h"

#include <inttypes.h>

#include "base/memory.h"
#include "harness/case/field.h"

enum {
    TARGETS = 4,
};

static const Node *without_child(const Node *document, const char *key, size_t index,
                                 Arena *arena) {
    const Node *parent = node_get(document, key);
    if (!parent || index >= parent->children.count) {
        return NULL;
    }
    return node_with(arena, document, key,
                     parent->children.count > 1 ? node_with_item(arena, parent, index, NULL)
                                                : NULL);
}

/* `logs`, `dump` and `env` stay: without them an expectation would fail for another reason. */
static const Node *shrink_keys(const Node *document, size_t index, Arena *arena) {
    static const char *const keys[] = {"description", "tags", "bench", "drivers", "scrub", "seed"};
    if (index >= COUNT(keys)) {
        return NULL;
    }
    return node_get(document, keys[index]) ? node_with(arena, document, keys[index], NULL)
                                           : document;
}

/* From the last, since the first tends to say most. A tolerance is part of what the case means. */
static const Node *shrink_expectations(const Node *document, size_t index, Arena *arena) {
    const Node *expect = node_get(document, "expect");
    if (!expect || index >= expect->children.count) {
        return NULL;
    }
    size_t position = expect->children.count - 1 - index;
    return string_equal(expect->children.items[position].key, "tolerance")
               ? document
               : without_child(document, "expect", position, arena);
}

static const Node *shrink_autodiff(const Node *document, size_t index, Arena *arena) {
    const Node *expect = node_get(document, "expect");
    const Node *autodiff = node_get(expect, "autodiff");
    if (!autodiff) {
        return NULL;
    }
    FOR_EACH(entry, &autodiff->children) {
        size_t edits = entry->kind == NODE_LIST ? entry->children.count : 1;
        if (index < edits) {
            const Node *smaller = entry->kind == NODE_LIST
                                      ? without_child(autodiff, entry->key, index, arena)
                                      : node_with(arena, autodiff, entry->key, NULL);
            return node_with(arena, document, "expect",
                             node_with(arena, expect, "autodiff", smaller));
        }
        index -= edits;
    }
    return NULL;
}

static const Node *shrink_calls(const Node *document, size_t index, Arena *arena) {
    return without_child(document, "calls", index, arena);
}

static const Node *shrink_inputs(const Node *document, size_t index, Arena *arena) {
    return without_child(document, "inputs", index, arena);
}

/* Sets `smaller` to try number `choice` for a number, if that is any smaller. */
static bool shrink_number(const Node *number, size_t choice, Arena *arena, Node *smaller) {
    int64_t value = 0;
    if (!scalar_integer(number, &value) || value < 2) {
        return false;
    }
    const int64_t targets[TARGETS] = {1, 2, value / 2, value - 1 - value / 8};
    *smaller = node_plain(arena_format(arena, "%" PRId64, targets[choice]));
    return targets[choice] < value && targets[choice] > 0;
}

static const Node *shrink_params(const Node *document, size_t index, Arena *arena) {
    const Node *params = node_get(document, "params");
    if (!params || index / TARGETS >= params->children.count) {
        return NULL;
    }
    const Node *param = &params->children.items[index / TARGETS];
    Node smaller;
    return shrink_number(param, index % TARGETS, arena, &smaller)
               ? node_with(arena, document, "params",
                           node_with(arena, params, param->key, &smaller))
               : document;
}

/* Replaces, or with NULL removes, one size; or, `everywhere`, each that equals it in any input. */
static const Node *with_size(const Node *document, const Node *size, const Node *replacement,
                             bool everywhere, Arena *arena) {
    const Node *inputs = node_get(document, "inputs");
    const Node *changed = inputs;
    FOR_EACH(input, &inputs->children) {
        const Node *old = node_get(input, "shape");
        const Node *shape = old;
        for (size_t axis = old ? old->children.count : 0; axis-- > 0;) {
            const Node *each = &old->children.items[axis];
            if (each == size || (everywhere && string_equal(each->text, size->text))) {
                shape = node_with_item(arena, shape, axis, replacement);
            }
        }
        if (shape != old) {
            changed =
                node_with(arena, changed, input->key, node_with(arena, input, "shape", shape));
        }
    }
    return node_with(arena, document, "inputs", changed);
}

/* Sizes that are equal usually have to be, so each edit is tried on all of them first. */
static const Node *shrink_dimensions(const Node *document, size_t index, Arena *arena) {
    size_t choice = index % (TARGETS + 1);
    bool everywhere = index / (TARGETS + 1) % 2 == 0;
    size_t position = index / (TARGETS + 1) / 2;
    const Node *inputs = node_get(document, "inputs");
    for (size_t i = 0; inputs && i < inputs->children.count; i++) {
        const Node *shape = node_get(&inputs->children.items[i], "shape");
        size_t rank = shape ? shape->children.count : 0;
        if (position >= rank) {
            position -= rank;
            continue;
        }
        const Node *size = &shape->children.items[position];
        Node smaller;
        if (choice && !shrink_number(size, choice - 1, arena, &smaller)) {
            return document;
        }
        return with_size(document, size, choice ? &smaller : NULL, everywhere, arena);
    }
    return NULL;
}

const Shrinker shrinkers[] = {
    shrink_keys,       shrink_expectations, shrink_autodiff, shrink_params,     shrink_calls,
    shrink_statements, shrink_assignments,  shrink_inputs,   shrink_dimensions, NULL,
};
