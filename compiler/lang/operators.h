/* Python's operators, on values of every kind. */
#pragma once

#include "compiler/lang/interpreter.h"

bool operate_unary(Interpreter *interpreter, Operator operation, Value operand, Value *result,
                   Error *error);

/* Any binary operator or comparison. */
bool operate(Interpreter *interpreter, Operator operation, Value left, Value right, Value *result,
             Error *error);

/* `left += right` and its kin. */
bool operate_in_place(Interpreter *interpreter, Operator operation, Value left, Value right,
                      Value *result, Error *error);

bool value_truth(Interpreter *interpreter, Value value, bool *truth, Error *error);

/* The truth of a comparison. */
bool values_compare(Interpreter *interpreter, Operator operation, Value left, Value right,
                    bool *truth, Error *error);
