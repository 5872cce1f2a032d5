/* The table of functions, indexed by the names that programs use. */
#pragma once

#include "compiler/functions/sections.h"
#include "compiler/functions/signature.h"

enum {
    MAX_OVERLOADS = 4,
};

struct Function {
    const char *name; /* as it is called, such as "add_" or "__radd__" */
    const Signature *overloads[MAX_OVERLOADS];
    int overload_count;
    bool in_place;
    bool reflected;         /* its two arguments come in the opposite order */
    const Operator *syntax; /* if it is the method of an operator */
};

/* The name that the source operation goes by, in logs and expectations. */
const char *definition_operation(const Definition *definition);

/* The section and the name must outlive the table. */
void function_table_add_section(FunctionTable *table, const Section *section);
void function_table_add_name(FunctionTable *table, Scope scope, const char *name,
                             const Function *function);
