/* Questions about expressions: the guards that they leave, and what those guards establish. */
#include <assert.h>
#include <math.h>

#include "compiler/tensor/expression.h"

static bool compare(Scalar a, Relation relation, Scalar b) {
    bool less = a.value.integer < b.value.integer;
    bool equal = a.value.integer == b.value.integer;
    bool greater = a.value.integer > b.value.integer;
    if (a.kind == SCALAR_FLOAT || b.kind == SCALAR_FLOAT) {
        less = scalar_real(a) < scalar_real(b);
        equal = scalar_real(a) == scalar_real(b);
        greater = scalar_real(a) > scalar_real(b);
    }
    const bool answers[] = {
        [RELATION_EQ] = equal,         [RELATION_NE] = !equal,  [RELATION_LT] = less,
        [RELATION_LE] = less || equal, [RELATION_GT] = greater, [RELATION_GE] = greater || equal};
    return answers[relation];
}

static Relation opposite(Relation relation) {
    static const Relation opposites[] = {
        [RELATION_EQ] = RELATION_NE, [RELATION_NE] = RELATION_EQ, [RELATION_LT] = RELATION_GE,
        [RELATION_LE] = RELATION_GT, [RELATION_GT] = RELATION_LE, [RELATION_GE] = RELATION_LT};
    return opposites[relation];
}

/* Notes the question, and returns whether it is new. */
static bool is_new_question(Symbols *symbols, Scalar a, Relation relation, Scalar b) {
    PairKey key = pair_key(a, (int)relation, b);
    MapEntry *entry = map_entry(&symbols->guarded, &key, sizeof key);
    bool is_new = !entry->value;
    entry->value = symbols;
    return is_new;
}

static void add_guard(Symbols *symbols, Scalar a, Relation relation, Scalar b, bool holds) {
    if (is_new_question(symbols, a, relation, b)) {
        SymbolGuard guard = {a, relation, b, holds, symbols->stack};
        ARRAY_PUSH(&symbols->guards, guard);
    }
}

static void replace(const Expression *atom, Scalar replacement) {
    const Expression *heir = replacement.expression;
    if (heir && heir->knowledge->least < atom->knowledge->least) {
        heir->knowledge->least = atom->knowledge->least;
    }
    atom->knowledge->replaced = true;
    atom->knowledge->replacement = replacement;
    atom->symbols->replacement_count++;
}

/* Given that the difference is zero, replaces its newest atom by the rest, if that can be solved
 * for. The rest is older, so it cannot mention the atom. */
static void unify(Scalar difference) {
    Polynomial polynomial;
    polynomial_of(difference, &polynomial);
    const Term *newest = NULL;
    const Expression *atom = NULL;
    for (const Term *term = polynomial.terms; term < polynomial.terms + polynomial.count; term++) {
        for (int i = 0; i < term_degree(term); i++) {
            if (!atom || term->factors[i]->slot >= atom->slot) {
                newest = term->factors[i] != atom && term_degree(term) == 1 ? term : NULL;
                atom = term->factors[i];
            }
        }
    }
    if (!newest) {
        return;
    }
    Scalar coefficient = scalar_int(newest->coefficient);
    Scalar own = scalar_compute(ARITHMETIC_MUL, coefficient, expression_scalar(atom));
    Scalar rest = scalar_compute(ARITHMETIC_SUB, own, difference);
    if (!rest.expression) {
        replace(atom, scalar_int(atom->hint.integer));
    } else if (newest->coefficient == 1 || newest->coefficient == -1) {
        replace(atom, scalar_compute(ARITHMETIC_MUL, coefficient, rest));
    }
}

/* Whether a >= b + gap is known. */
static bool is_at_least(Scalar a, Scalar b, int64_t gap) {
    if (!b.expression) {
        int64_t least = integer_least(a);
        return least != INT64_MIN && least - gap >= b.value.integer;
    }
    Scalar difference;
    return polynomial_compute(ARITHMETIC_SUB, a, b, &difference) &&
           integer_least(difference) >= gap;
}

/* For a relation that holds at the hints. */
static bool is_proven(Scalar a, Relation relation, Scalar b) {
    switch (relation) {
    case RELATION_EQ:
        return a.expression == b.expression;
    case RELATION_NE:
        return is_at_least(a, b, 1) || is_at_least(b, a, 1);
    case RELATION_LT:
    case RELATION_LE:
        return is_at_least(b, a, relation == RELATION_LT);
    default:
        return is_at_least(a, b, relation == RELATION_GT);
    }
}

/* Given that n % k is zero, replaces the symbol n by k * (n // k), so that k pieces add up to it.
 * The quotient may be 1, so unlike n it is fit for a shape only after size_settle. */
static void learn_divisor(const Expression *remainder) {
    if (remainder->form != EXPRESSION_OPERATION || remainder->arithmetic != ARITHMETIC_MOD) {
        return;
    }
    Scalar whole = remainder->operands[0];
    Scalar divisor = remainder->operands[1];
    if (!whole.expression || whole.expression->form != EXPRESSION_SYMBOL ||
        whole.expression->knowledge->replaced || divisor.expression || divisor.value.integer < 2) {
        return;
    }
    Scalar part = scalar_compute(ARITHMETIC_FLOOR_DIV, whole, divisor);
    Knowledge *knowledge = part.expression->knowledge;
    int64_t least = whole.expression->knowledge->least;
    if (least > 0 && knowledge->least < 1) {
        knowledge->least = 1;
    }
    knowledge->is_basic = true;
    replace(whole.expression, scalar_compute(ARITHMETIC_MUL, divisor, part));
}

static void learn(Symbols *symbols, Scalar a, Relation relation, Scalar b) {
    Scalar difference;
    if (relation == RELATION_EQ && polynomial_compute(ARITHMETIC_SUB, a, b, &difference)) {
        is_new_question(symbols, b, relation, a);
        unify(difference);
    }
    if (relation == RELATION_EQ && !b.expression && b.value.integer == 0) {
        learn_divisor(a.expression);
    }
    if ((relation == RELATION_GE || relation == RELATION_GT) && !b.expression) {
        a.expression->knowledge->least = b.value.integer + (relation == RELATION_GT);
    }
}

bool scalar_holds(Scalar a, Relation relation, Scalar b) {
    bool holds = compare(a, relation, b);
    a = scalar_resolve(a);
    b = scalar_resolve(b);
    const Expression *expression = a.expression ? a.expression : b.expression;
    if (!expression || expression->symbols->frozen) {
        return holds;
    }
    if (a.kind == SCALAR_FLOAT || b.kind == SCALAR_FLOAT) {
        add_guard(expression->symbols, a, relation, b, holds);
        return holds;
    }
    Relation truth = holds ? relation : opposite(relation);
    if (!is_proven(a, truth, b)) {
        add_guard(expression->symbols, a, truth, b, true);
        learn(expression->symbols, a, truth, b);
    }
    return holds;
}

static void fix_real(Scalar scalar, Scalar constant) {
    if (isnan(constant.value.real)) {
        scalar_holds(scalar, RELATION_NE, scalar);
    } else if (constant.value.real == 0) {
        /* The two zeros are equal, but their reciprocals are not. */
        Scalar one = scalar_float(1);
        scalar_holds(scalar, RELATION_EQ, constant);
        scalar_holds(scalar_compute(ARITHMETIC_DIV, one, scalar), RELATION_GT, scalar_float(0));
    } else {
        scalar_holds(scalar, RELATION_EQ, constant);
    }
    replace(scalar.expression, constant);
}

Scalar scalar_fix(Scalar scalar) {
    Scalar constant = {.kind = scalar.kind, .value = scalar.value};
    scalar = scalar_resolve(scalar);
    if (!scalar.expression) {
        return constant;
    }
    assert(!scalar.expression->symbols->frozen);
    if (scalar.kind == SCALAR_FLOAT) {
        fix_real(scalar, constant);
    } else {
        scalar_holds(scalar, RELATION_EQ, constant);
    }
    return constant;
}

bool size_known_equal(Size a, Size b) {
    if (a == b || size_hint(a) != size_hint(b)) {
        return a == b;
    }
    Scalar left = scalar_resolve(scalar_from_size(a));
    Scalar right = scalar_resolve(scalar_from_size(b));
    if (left.expression == right.expression) {
        return true;
    }

    /* An equality that could not be solved for an atom is still on record. */
    const Symbols *symbols = (left.expression ? left.expression : right.expression)->symbols;
    PairKey key = pair_key(left, RELATION_EQ, right);
    return map_get(&symbols->guarded, &key, sizeof key) != NULL;
}

bool size_may_assume_equal(Size a, Size b) {
    const Expression *expression = scalar_from_size(size_is_symbolic(a) ? a : b).expression;
    if (!expression || expression->symbols->frozen) {
        return size_known_equal(a, b);
    }
    return size_holds(a, RELATION_EQ, b);
}

Size symbols_add_size(Symbols *symbols, const char *name, int64_t hint) {
    return size_settle(scalar_to_size(symbols_add_scalar(symbols, name, scalar_int(hint))));
}

void symbols_set_stack(Symbols *symbols, const Stack *stack) {
    symbols->stack = stack;
}

void symbols_freeze(Symbols *symbols) {
    symbols->frozen = true;
}

const SymbolGuard *symbols_guards(const Symbols *symbols, size_t *count) {
    *count = symbols->guards.count;
    return symbols->guards.items;
}

bool symbol_guard_passes(const SymbolGuard *guard, const Number *slots) {
    Scalar left = scalar_evaluate(guard->left, slots);
    Scalar right = scalar_evaluate(guard->right, slots);
    return compare(left, guard->relation, right) == guard->holds;
}
