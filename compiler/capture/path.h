/* The way from a frame to a value that compiled code depends on, such as `weights[3].grad`. */
#pragma once

#include "compiler/lang/dict.h"
#include "compiler/lang/interpreter.h"

typedef enum {
    PATH_SLOT, /* of the frame, its stack included */
    PATH_GLOBAL,
    PATH_ITEM, /* of the parent object, by position */
    PATH_KEY,  /* of the parent dict */
    PATH_GRADIENT,
} PathKind;

/* Paths are kept in a row, in which a parent comes before its children. */
typedef struct {
    PathKind kind;
    size_t parent;
    size_t index;
    const String *key;
    const char *name; /* as the user would write it */
} Path;

/* The value at the end of the path, borrowed, given those of the earlier paths. It is unbound if
 * the path now leads nowhere, so following is safe before any guard has passed. */
static inline Value path_follow(const Path *path, const Interpreter *interpreter,
                                const Frame *frame, const Value *earlier) {
    if (path->kind == PATH_SLOT) {
        return frame->slots[path->index];
    }
    if (path->kind == PATH_GLOBAL) {
        return interpreter->globals.items[path->index];
    }
    Value parent = earlier[path->parent];
    if (path->kind == PATH_ITEM && value_is_object(parent) && path->index < parent.object->count) {
        return parent.object->items[path->index];
    }
    if (path->kind == PATH_GRADIENT && parent.kind == VALUE_TENSOR) {
        return parent.tensor->grad ? value_tensor(parent.tensor->grad) : value_none();
    }
    const Value *found = path->kind == PATH_KEY && parent.kind == VALUE_DICT
                             ? dict_find(parent.object, path->key)
                             : NULL;
    return found ? *found : value_of_kind(VALUE_UNBOUND);
}
