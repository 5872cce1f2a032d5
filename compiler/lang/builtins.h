/* Python's built-in functions and types. */
#pragma once

#include "compiler/lang/call.h"

/* Ends in an empty row. */
extern const Builtin python_builtins[];

/* Raises NameError, which says so if the name is a built-in that the language lacks. */
bool refuse_undefined_name(const char *name, Error *error);

/* Makes a list, tuple or torch.Size, as the built-in's `instances` says. */
bool builtin_sequence(const BuiltinCall *call, Value *result, Error *error);

/* Applies an arithmetic of one operand to a number, or to the value of a tensor. */
bool builtin_math(Interpreter *interpreter, Arithmetic arithmetic, Value operand, Value *result,
                  Error *error);
