/* A tolerance that a case states: |found - eager| <= atol + rtol * |eager|, in each element.
 *
 * NaN agrees only with NaN, and an infinity only with itself. Integers must be equal. */
#pragma once

#include "harness/case/case.h"
#include "harness/values/noise.h"

/* The call's own, or else the case's. `where.line` is 0 if there is none. */
Tolerance tolerance_stated(const Case *test, int call);

/* Fills in the half that a case left out, for values of this type. */
Tolerance tolerance_for_type(Tolerance given, ElementType type);

/* The same for this result of these inputs. */
Tolerance tolerance_for(Tolerance given, const StoredTensor *result, const InputTensors *inputs);

bool tolerance_holds(Tolerance tolerance, double found, double wanted);

Measurement tolerance_measure(const Samples *samples, Tolerance tolerance);
