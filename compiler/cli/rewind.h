/* Puts a program's tensors back as they were, so that a call can be repeated on the same values. */
#pragma once

#include "compiler/lang/interpreter.h"

typedef struct SavedTensor SavedTensor;

/* A zeroed one holds nothing. */
typedef ARRAY(SavedTensor) Rewind;

/* Saves every tensor that the globals lead to. */
bool rewind_save(Rewind *rewind, const Interpreter *interpreter, Error *error);

/* Whether any has been written since it was saved or last restored. */
bool rewind_is_needed(const Rewind *rewind);

bool rewind_restore(Rewind *rewind, Context *context, Error *error);

void rewind_free(Rewind *rewind);
