/* Reaching into values: attributes, items, and the methods of lists and dicts. */
#pragma once

#include "compiler/lang/interpreter.h"

bool attribute_load(Interpreter *interpreter, Value object, const char *name, Value *result,
                    Error *error);
bool attribute_store(Interpreter *interpreter, Value object, const char *name, Value value,
                     Error *error);

bool item_load(Interpreter *interpreter, Value object, Value index, Value *result, Error *error);
bool item_store(Interpreter *interpreter, Value object, Value index, Value value, Error *error);

/* The next three take a list or dict that need not have been read, and then guard no more of it
 * than they depend on. The lookup's result is borrowed, and unbound if the key is absent. */
bool list_append(Interpreter *interpreter, Value list, Value item, Error *error);
bool list_extend(Interpreter *interpreter, Value list, Value iterable, Error *error);
Value dict_lookup(Interpreter *interpreter, Value dict, Value key);
