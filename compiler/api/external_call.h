/* An external step of a run: calls the host, and takes in the results that it left elsewhere. */
#pragma once

#include "compiler/runtime/routine.h"

/* The `call_external` of the routine of a Running. */
bool external_call(Routine *routine, const Step *step, Error *error);
