/* The modules that a program can import, and what is in them. */
#pragma once

#include "compiler/lang/value.h"

/* By dotted name; NULL if there is none. */
const Module *module_find(const char *name);

const char *module_name(const Module *module);

/* Whether it stands for anything from `typing`, which is good only for annotations. */
bool module_is_annotation(const Module *module);

bool module_attribute(FunctionTable *table, const Module *module, const char *name, Value *result,
                      Error *error);

/* Raises AttributeError. `nearest` may be NULL. */
bool refuse_attribute(const char *owner, const char *name, const char *nearest, Error *error);
