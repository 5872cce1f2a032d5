/* The sections of the table of functions, in the order of the manual. */
#pragma once

#include "compiler/functions/definition.h"

#define SECTIONS(X)                                                                                \
    X(arithmetic)                                                                                  \
    X(special)                                                                                     \
    X(choice)                                                                                      \
    X(logic)                                                                                       \
    X(activation)                                                                                  \
    X(reduction)                                                                                   \
    X(normalization)                                                                               \
    X(loss)                                                                                        \
    X(view)                                                                                        \
    X(pieces)                                                                                      \
    X(indexing)                                                                                    \
    X(matrix)                                                                                      \
    X(selection)                                                                                   \
    X(embedding)                                                                                   \
    X(creation)                                                                                    \
    X(random)                                                                                      \
    X(conversion)                                                                                  \
    X(property)                                                                                    \
    X(gradient)                                                                                    \
    X(check)                                                                                       \
    X(setting)

#define DECLARE_SECTION(name) extern const Section name##_section;
SECTIONS(DECLARE_SECTION)

/* Ends in NULL. */
extern const Section *const sections[];

/* A Python operator, and the function that it calls. */
typedef struct {
    const char *symbol;
    const char *method; /* without its underscores */
    const char *function;
    bool reflects; /* it also has the forms __r...__ and __i...__ */
} Operator;

/* Ends in a zeroed row. */
extern const Operator operators[];
