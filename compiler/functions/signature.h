/* Signatures, parsed from the table's strings (see definition.h), and binding arguments to them. */
#pragma once

#include "compiler/functions/definition.h"

typedef enum {
    PARAMETER_TENSOR,
    PARAMETER_TENSORS,
    PARAMETER_OPERAND,
    PARAMETER_NUMBER,
    PARAMETER_INT,
    PARAMETER_FLOAT,
    PARAMETER_INTS,
    PARAMETER_SPREAD_INTS,
    PARAMETER_BOOL,
    PARAMETER_STRING,
    PARAMETER_DTYPE,
    PARAMETER_DEVICE,
    PARAMETER_ANY,
    PARAMETER_TYPE_COUNT,
} ParameterType;

typedef struct {
    const char *name;
    ParameterType type;
    bool allows_none;
    bool has_default;
    Argument default_value;
} Parameter;

typedef struct {
    const Definition *definition;
    Parameter parameters[MAX_PARAMETERS];
    int count;
    int positional_count;
    int inplace_index; /* of the parameter `inplace`, or 0 */
} Signature;

Signature *signature_parse(Arena *arena, const Definition *definition);

/* Fills `bound` if the arguments fit. Otherwise says why not, if `complaint` is not NULL. */
bool signature_match(const Signature *signature, const Arguments *arguments, Argument *bound,
                     Text *complaint);

/* Brings the request's matched arguments into the form that their types promise. */
void signature_convert(const Signature *signature, Request *request);

/* Python's name for the argument's type. */
const char *argument_type_name(Argument argument);
