/* Dicts, whose keys are strings. A small one is searched, and a large one gets an index. */
#pragma once

#include "compiler/lang/value.h"

/* The value stored under the key, or NULL. */
Value *dict_find(Object *dict, const String *key);

/* Takes over `value`. */
void dict_store(Object *dict, Value key, Value value);
