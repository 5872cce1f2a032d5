/* The small language in which a table says what shapes an operation takes and gives.
 *
 * A signature is the operands' terms, with commas between, then `>` and the result's term. In a
 * term:
 *
 *   a to z    one size, the same wherever the letter stands
 *   0 to 9    that size
 *   A, Z      any number of sizes. With both, A is those before the statement's dimension
 *   (n+m)     a computed size, with + - * or /, which rounds up. Only in a result
 *   ~         at the start: anything that broadcasts to the rest
 *
 * So a sum along a dimension is "AnZ>AZ", and a product of matrices is "Amk,kn>Amn". */
#pragma once

#include <stdbool.h>

enum {
    MOST_DIMS = 5,
    LETTERS = 26,
};

typedef struct {
    int rank;
    int sizes[MOST_DIMS];
} Shape;

/* What each letter stands for. A zeroed one has none bound. */
typedef struct {
    bool is_bound[2 * LETTERS];
    Shape of[2 * LETTERS];
} Bindings;

/* The term of operand `index`, or past the last operand the result's. */
const char *signature_term(const char *signature, int index);

bool term_has(const char *term, char letter);

/* How many of its sizes are not in A or Z. */
int term_fixed_rank(const char *term);

/* Binds the term's free letters. Returns whether the shape fits. */
bool term_match(const char *term, Shape shape, int dim, Bindings *bindings);

/* Every letter must be bound. Fails on a negative size, or too many dimensions. */
bool term_build(const char *term, const Bindings *bindings, Shape *shape);

/* Returns the term's first letter that is not bound, or 0. */
char term_free_letter(const char *term, const Bindings *bindings);

void bindings_set(Bindings *bindings, char letter, Shape sizes);
int bindings_size(const Bindings *bindings, char letter);

bool shape_equal(Shape a, Shape b);
long long shape_elements(Shape shape);

/* The sizes from `first` on. */
Shape shape_part(Shape shape, int first, int count);
