/* Python's arithmetic on bools, ints and floats, with its errors.
 *
 * Operands have been read, and may be symbolic. A result stays symbolic where an expression can
 * hold it, with guards that rule out the errors; elsewhere the operands are fixed. */
#pragma once

#include "compiler/lang/syntax/tree.h"
#include "compiler/lang/value.h"

/* Any binary operator up to the comparisons. */
bool number_operate(Operator operation, Value left, Value right, Value *result, Error *error);

bool number_compare(Value left, Relation relation, Value right);

/* One of the arithmetics that ignore their second operand. */
bool number_apply(Arithmetic arithmetic, Value operand, Value *result, Error *error);

/* For `sum` = a + b in floats, adds what the addition lost to `*lost`. */
void number_add_lost(Value a, Value b, Value sum, Value *lost);

/* The sum with what was lost put back. */
Value number_restore_lost(Value sum, Value lost);

/* round(number, digits) */
bool number_round(Value number, int64_t digits, Value *result, Error *error);

/* Guards a symbolic number to its value, and returns that. */
Value number_fix(Value number);

bool refuse_operands(Operator operation, Value left, Value right, Error *error);
