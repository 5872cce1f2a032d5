/* The built-ins that compare their items: sorted, min and max. */
#pragma once

#include "compiler/lang/call.h"

/* Options: key, reverse. */
bool builtin_sorted(const BuiltinCall *call, Value *result, Error *error);

/* Options: key, default. The variant is OPERATOR_LT for min, and OPERATOR_GT for max. */
bool builtin_extreme(const BuiltinCall *call, Value *result, Error *error);
