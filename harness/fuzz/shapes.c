#include "harness/fuzz/shapes.h"

#include <ctype.h>
#include <string.h>

static bool is_end(char character) {
    return character == '\0' || character == ',' || character == '>';
}

static int slot_of(char letter) {
    return isupper(letter) ? LETTERS + letter - 'A' : letter - 'a';
}

const char *signature_term(const char *signature, int index) {
    for (; index > 0; index--) {
        signature += strcspn(signature, ",>") + 1;
    }
    return signature;
}

bool term_has(const char *term, char letter) {
    return memchr(term, letter, strcspn(term, ",>")) != NULL;
}

int term_fixed_rank(const char *term) {
    int rank = 0;
    for (; !is_end(*term); term++) {
        rank += islower(*term) || isdigit(*term);
    }
    return rank;
}

void bindings_set(Bindings *bindings, char letter, Shape sizes) {
    bindings->is_bound[slot_of(letter)] = true;
    bindings->of[slot_of(letter)] = sizes;
}

int bindings_size(const Bindings *bindings, char letter) {
    return isdigit(letter) ? letter - '0' : bindings->of[slot_of(letter)].sizes[0];
}

char term_free_letter(const char *term, const Bindings *bindings) {
    for (; !is_end(*term); term++) {
        if (isalpha(*term) && !bindings->is_bound[slot_of(*term)]) {
            return *term;
        }
    }
    return 0;
}

bool shape_equal(Shape a, Shape b) {
    return a.rank == b.rank && memcmp(a.sizes, b.sizes, (size_t)a.rank * sizeof *a.sizes) == 0;
}

long long shape_elements(Shape shape) {
    long long count = 1;
    for (int dim = 0; dim < shape.rank; dim++) {
        count *= shape.sizes[dim];
    }
    return count;
}

Shape shape_part(Shape shape, int first, int count) {
    Shape part = {.rank = count};
    memcpy(part.sizes, shape.sizes + first, (size_t)count * sizeof *part.sizes);
    return part;
}

static bool broadcasts_to(Shape small, Shape large) {
    bool fits = small.rank <= large.rank;
    for (int back = 1; fits && back <= small.rank; back++) {
        int size = small.sizes[small.rank - back];
        fits = size == 1 || size == large.sizes[large.rank - back];
    }
    return fits;
}

static bool match_letter(char letter, Shape sizes, Bindings *bindings) {
    if (isdigit(letter)) {
        return sizes.sizes[0] == letter - '0';
    }
    if (!bindings->is_bound[slot_of(letter)]) {
        bindings_set(bindings, letter, sizes);
    }
    return shape_equal(bindings->of[slot_of(letter)], sizes);
}

bool term_match(const char *term, Shape shape, int dim, Bindings *bindings) {
    if (*term == '~') {
        Shape whole;
        return term_build(term, bindings, &whole) && broadcasts_to(shape, whole);
    }
    int spare = shape.rank - term_fixed_rank(term);
    int before = term_has(term, 'Z') ? dim : term_has(term, 'A') ? spare : 0;
    int after = spare - before;
    if (before < 0 || after < 0 || (after > 0 && !term_has(term, 'Z'))) {
        return false;
    }
    for (int first = 0; !is_end(*term); term++) {
        int count = *term == 'A' ? before : *term == 'Z' ? after : 1;
        if (!match_letter(*term, shape_part(shape, first, count), bindings)) {
            return false;
        }
        first += count;
    }
    return true;
}

/* `formula` is such as "n+m". */
static int compute(const char *formula, const Bindings *bindings) {
    int left = bindings_size(bindings, formula[0]);
    int right = bindings_size(bindings, formula[2]);
    switch (formula[1]) {
    case '+':
        return left + right;
    case '-':
        return left - right;
    case '*':
        return left * right;
    default:
        return right ? (left + right - 1) / right : -1;
    }
}

bool term_build(const char *term, const Bindings *bindings, Shape *shape) {
    *shape = (Shape){0};
    for (term += *term == '~'; !is_end(*term); term++) {
        Shape next = {.rank = 1};
        if (*term == '(') {
            next.sizes[0] = compute(term + 1, bindings);
            term = strchr(term, ')');
        } else if (isupper(*term)) {
            next = bindings->of[slot_of(*term)];
        } else {
            next.sizes[0] = bindings_size(bindings, *term);
        }
        if (shape->rank + next.rank > MOST_DIMS || next.sizes[0] < 0) {
            return false;
        }
        memcpy(shape->sizes + shape->rank, next.sizes, (size_t)next.rank * sizeof *next.sizes);
        shape->rank += next.rank;
    }
    return true;
}
