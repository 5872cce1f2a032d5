/* Integer expressions in canonical form. */
#include <string.h>

#include "compiler/tensor/expression.h"

int term_degree(const Term *term) {
    int degree = 0;
    while (degree < MAX_DEGREE && term->factors[degree]) {
        degree++;
    }
    return degree;
}

/* Orders terms by their factors, with the constant term last. */
static int compare_factors(const Term *a, const Term *b) {
    for (int i = 0; i < MAX_DEGREE; i++) {
        size_t left = a->factors[i] ? a->factors[i]->slot : SIZE_MAX;
        size_t right = b->factors[i] ? b->factors[i]->slot : SIZE_MAX;
        if (left != right) {
            return left < right ? -1 : 1;
        }
    }
    return 0;
}

static bool add_term(Polynomial *sum, Term term) {
    int at = 0;
    while (at < sum->count && compare_factors(&sum->terms[at], &term) < 0) {
        at++;
    }
    Term *place = &sum->terms[at];
    if (at < sum->count && compare_factors(place, &term) == 0) {
        if (__builtin_add_overflow(place->coefficient, term.coefficient, &place->coefficient)) {
            return false;
        }
        if (place->coefficient == 0) {
            sum->count--;
            memmove(place, place + 1, (size_t)(sum->count - at) * sizeof term);
        }
        return true;
    }
    if (sum->count == MAX_TERMS) {
        return false;
    }
    memmove(place + 1, place, (size_t)(sum->count - at) * sizeof term);
    *place = term;
    sum->count++;
    return true;
}

static bool multiply_terms(const Term *a, const Term *b, Term *product) {
    int a_degree = term_degree(a);
    int b_degree = term_degree(b);
    if (a_degree + b_degree > MAX_DEGREE) {
        return false;
    }
    *product = (Term){0};
    for (int i = 0, j = 0; i + j < a_degree + b_degree;) {
        int at = i + j;
        bool from_a = j == b_degree || (i < a_degree && a->factors[i]->slot < b->factors[j]->slot);
        product->factors[at] = from_a ? a->factors[i++] : b->factors[j++];
    }
    return !__builtin_mul_overflow(a->coefficient, b->coefficient, &product->coefficient);
}

/* Adds a * b to the sum. */
static bool add_product(Polynomial *sum, const Polynomial *a, const Polynomial *b) {
    for (int i = 0; i < a->count; i++) {
        for (int j = 0; j < b->count; j++) {
            Term product;
            if (!multiply_terms(&a->terms[i], &b->terms[j], &product) || !add_term(sum, product)) {
                return false;
            }
        }
    }
    return true;
}

static bool divide_term(const Term *term, const Term *divisor, Term *quotient) {
    if (divisor->coefficient <= 0 || term->coefficient % divisor->coefficient != 0) {
        return false;
    }
    *quotient = (Term){.coefficient = term->coefficient / divisor->coefficient};
    int cancelled = 0;
    int kept = 0;
    for (int i = 0; i < term_degree(term); i++) {
        if (term->factors[i] == divisor->factors[cancelled]) {
            cancelled++;
        } else {
            quotient->factors[kept++] = term->factors[i];
        }
    }
    return cancelled == term_degree(divisor);
}

/* Succeeds if the divisor is one term that divides every term, a constant one aside. */
static bool divide(const Polynomial *a, const Polynomial *b, Polynomial *quotient, int64_t *rest) {
    if (b->count != 1) {
        return false;
    }
    const Term *divisor = &b->terms[0];
    for (int i = 0; i < a->count; i++) {
        Term term = a->terms[i];
        if (!term.factors[0] && !divisor->factors[0] && divisor->coefficient > 0) {
            *rest = size_mod(term.coefficient, divisor->coefficient);
            term.coefficient -= *rest;
        }
        Term part;
        if (!divide_term(&term, divisor, &part)) {
            return false;
        }
        if (part.coefficient && !add_term(quotient, part)) {
            return false;
        }
    }
    return true;
}

void polynomial_of(Scalar integer, Polynomial *polynomial) {
    const Expression *expression = integer.expression;
    if (!expression) {
        polynomial->count = integer.value.integer != 0;
        polynomial->terms[0] = (Term){.coefficient = integer.value.integer};
    } else if (expression->form == EXPRESSION_POLYNOMIAL) {
        polynomial->count = expression->term_count;
        memcpy(polynomial->terms, expression->terms, (size_t)expression->term_count * sizeof(Term));
    } else {
        polynomial->count = 1;
        polynomial->terms[0] = (Term){.coefficient = 1, .factors = {expression}};
    }
}

static int polynomial_depth(const Polynomial *polynomial) {
    int deepest = 0;
    for (const Term *term = polynomial->terms; term < polynomial->terms + polynomial->count;
         term++) {
        for (int i = 0; i < term_degree(term); i++) {
            deepest = term->factors[i]->depth > deepest ? term->factors[i]->depth : deepest;
        }
    }
    return deepest + 1;
}

static Scalar polynomial_scalar(Symbols *symbols, const Polynomial *polynomial) {
    const Term *first = &polynomial->terms[0];
    if (polynomial->count == 0) {
        return scalar_int(0);
    }
    if (!first->factors[0]) {
        return scalar_int(first->coefficient);
    }
    if (polynomial->count == 1 && first->coefficient == 1 && !first->factors[1]) {
        return expression_scalar(first->factors[0]);
    }
    MapEntry *entry =
        map_entry(&symbols->interned, first, (size_t)polynomial->count * sizeof(Term));
    if (!entry->value) {
        Expression draft = {.form = EXPRESSION_POLYNOMIAL,
                            .kind = SCALAR_INT,
                            .depth = polynomial_depth(polynomial),
                            .terms = entry->key,
                            .term_count = polynomial->count};
        terms_evaluate(draft.terms, draft.term_count, NULL, &draft.hint.integer);
        entry->value = (void *)expression_add(symbols, draft);
    }
    return expression_scalar(entry->value);
}

bool polynomial_compute(Arithmetic arithmetic, Scalar a, Scalar b, Scalar *result) {
    Polynomial left;
    Polynomial right;
    Polynomial answer;
    polynomial_of(a, &left);
    polynomial_of(b, &right);
    answer.count = 0;
    int64_t rest = 0;
    bool ok = false;
    if (arithmetic == ARITHMETIC_ADD || arithmetic == ARITHMETIC_SUB) {
        Polynomial sign;
        polynomial_of(scalar_int(arithmetic == ARITHMETIC_ADD ? 1 : -1), &sign);
        answer = left;
        ok = add_product(&answer, &right, &sign);
    } else if (arithmetic == ARITHMETIC_MUL) {
        ok = add_product(&answer, &left, &right);
    } else if (arithmetic == ARITHMETIC_FLOOR_DIV || arithmetic == ARITHMETIC_MOD) {
        ok = divide(&left, &right, &answer, &rest);
    }

    /* A rearranged sum can overflow where the program's own did not. */
    int64_t hint;
    if (!ok || !terms_evaluate(answer.terms, answer.count, NULL, &hint)) {
        return false;
    }
    Symbols *symbols = (a.expression ? a.expression : b.expression)->symbols;
    *result = arithmetic == ARITHMETIC_MOD ? scalar_int(rest) : polynomial_scalar(symbols, &answer);
    return true;
}

bool terms_evaluate(const Term *terms, int count, const Number *slots, int64_t *value) {
    bool overflow = false;
    *value = 0;
    for (const Term *term = terms; term < terms + count; term++) {
        int64_t product = term->coefficient;
        for (int i = 0; i < MAX_DEGREE && term->factors[i]; i++) {
            Number factor = slots ? slots[term->factors[i]->slot] : term->factors[i]->hint;
            overflow |= __builtin_mul_overflow(product, factor.integer, &product);
        }
        overflow |= __builtin_add_overflow(*value, product, value);
    }
    return !overflow;
}

static int64_t terms_least(const Term *terms, int count) {
    int64_t sum = 0;
    for (const Term *term = terms; term < terms + count; term++) {
        int64_t product = term->coefficient;
        for (int i = 0; i < term_degree(term); i++) {
            int64_t least = term->factors[i]->knowledge->least;
            if (term->coefficient < 0 || least < 0 ||
                __builtin_mul_overflow(product, least, &product)) {
                return INT64_MIN;
            }
        }
        if (__builtin_add_overflow(sum, product, &sum)) {
            return INT64_MIN;
        }
    }
    return sum;
}

int64_t integer_least(Scalar integer) {
    const Expression *expression = integer.expression;
    if (!expression) {
        return integer.value.integer;
    }
    int64_t least = expression->knowledge->least;
    if (expression->form == EXPRESSION_POLYNOMIAL) {
        int64_t derived = terms_least(expression->terms, expression->term_count);
        least = derived > least ? derived : least;
    }
    return least;
}
