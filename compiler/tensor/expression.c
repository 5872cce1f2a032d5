/* Making, rewriting and evaluating expressions. */
#include "compiler/tensor/expression.h"

#include "base/memory.h"

Symbols *symbols_new(void) {
    Symbols *symbols = NEW(Symbols);
    symbols->references = 1;
    return symbols;
}

Symbols *symbols_retain(Symbols *symbols) {
    symbols->references++;
    return symbols;
}

void symbols_release(Symbols *symbols) {
    if (!symbols || --symbols->references > 0) {
        return;
    }
    ARRAY_FREE(&symbols->expressions);
    ARRAY_FREE(&symbols->guards);
    map_free(&symbols->interned);
    map_free(&symbols->guarded);
    arena_release(&symbols->arena);
    free(symbols);
}

Arena *symbols_arena(Symbols *symbols) {
    return &symbols->arena;
}

PairKey pair_key(Scalar a, int connective, Scalar b) {
    return (PairKey){{connective, a.kind, a.value.integer, (intptr_t)a.expression, b.kind,
                      b.value.integer, (intptr_t)b.expression}};
}

Scalar expression_scalar(const Expression *expression) {
    return (Scalar){.kind = expression->kind, .value = expression->hint, .expression = expression};
}

const Expression *expression_add(Symbols *symbols, Expression draft) {
    draft.symbols = symbols;
    draft.slot = symbols->expressions.count;
    draft.knowledge = ARENA_NEW(&symbols->arena, Knowledge);
    draft.knowledge->least = INT64_MIN;
    const Expression *expression = arena_copy(&symbols->arena, &draft, sizeof draft);
    ARRAY_PUSH(&symbols->expressions, expression);
    return expression;
}

Scalar symbols_add_scalar(Symbols *symbols, const char *name, Scalar hint) {
    Expression draft = {.form = EXPRESSION_SYMBOL,
                        .kind = hint.kind,
                        .hint = hint.value,
                        .name = arena_string(&symbols->arena, name)};
    return expression_scalar(expression_add(symbols, draft));
}

static int depth_of(Scalar scalar) {
    return scalar.expression ? scalar.expression->depth : 0;
}

static int64_t operation_least(Arithmetic arithmetic, Scalar a, Scalar b) {
    if (a.kind == SCALAR_FLOAT || b.kind == SCALAR_FLOAT) {
        return INT64_MIN;
    }
    int64_t left = integer_least(a);
    int64_t right = integer_least(b);
    switch (arithmetic) {
    case ARITHMETIC_FLOOR_DIV:
        if (left < 0 || right < 1) {
            return INT64_MIN;
        }
        return b.expression ? 0 : left / right;
    case ARITHMETIC_MOD:
        return right > 0 ? 0 : INT64_MIN;
    case ARITHMETIC_MIN:
        return left < right ? left : right;
    case ARITHMETIC_MAX:
        return left > right ? left : right;
    default:
        return INT64_MIN;
    }
}

/* An atom that applies the arithmetic, with no simplification. */
static Scalar expression_operation(Arithmetic arithmetic, Scalar a, Scalar b) {
    Symbols *symbols = (a.expression ? a.expression : b.expression)->symbols;
    PairKey key = pair_key(a, (int)arithmetic, b);
    MapEntry *entry = map_entry(&symbols->interned, &key, sizeof key);
    if (!entry->value) {
        Scalar hint;
        arithmetic_apply(arithmetic, a, b, &hint);
        Expression draft = {.form = EXPRESSION_OPERATION,
                            .kind = hint.kind,
                            .hint = hint.value,
                            .depth = 1 + (depth_of(a) > depth_of(b) ? depth_of(a) : depth_of(b)),
                            .arithmetic = arithmetic,
                            .operands = {a, b}};
        const Expression *expression = expression_add(symbols, draft);
        expression->knowledge->least = operation_least(arithmetic, a, b);
        entry->value = (void *)expression;
    }
    return expression_scalar(entry->value);
}

bool scalar_overflows(Arithmetic arithmetic, Scalar a, Scalar b) {
    Scalar result;
    return !arithmetic_apply(arithmetic, a, b, &result);
}

Scalar scalar_compute(Arithmetic arithmetic, Scalar a, Scalar b) {
    if (arithmetic >= ARITHMETIC_NEG) {
        b = scalar_int(0);
    }
    Scalar result;
    bool defined = arithmetic_apply(arithmetic, a, b, &result);
    if (!a.expression && !b.expression) {
        return result;
    }
    bool keeps_value = arithmetic >= ARITHMETIC_TO_FLOAT && result.kind == a.kind;
    if (keeps_value) {
        return a;
    }
    if (defined && a.kind != SCALAR_FLOAT && b.kind != SCALAR_FLOAT) {
        if (arithmetic == ARITHMETIC_NEG) {
            return scalar_compute(ARITHMETIC_SUB, b, a);
        }
        if (arithmetic == ARITHMETIC_FLOOR_DIV && a.expression == b.expression) {
            return scalar_int(1);
        }
        if (polynomial_compute(arithmetic, a, b, &result)) {
            return result;
        }
    }
    return expression_operation(arithmetic, a, b);
}

static Scalar resolve_terms(const Expression *expression) {
    Scalar sum = scalar_int(0);
    for (int t = 0; t < expression->term_count; t++) {
        const Term *term = &expression->terms[t];
        Scalar product = scalar_int(term->coefficient);
        for (int i = 0; i < term_degree(term); i++) {
            Scalar factor = scalar_resolve(expression_scalar(term->factors[i]));
            product = scalar_compute(ARITHMETIC_MUL, product, factor);
        }
        sum = scalar_compute(ARITHMETIC_ADD, sum, product);
    }
    return sum;
}

static Scalar resolve_parts(const Expression *expression) {
    if (expression->form == EXPRESSION_POLYNOMIAL) {
        return resolve_terms(expression);
    }
    return scalar_compute(expression->arithmetic, scalar_resolve(expression->operands[0]),
                          scalar_resolve(expression->operands[1]));
}

Scalar scalar_resolve(Scalar scalar) {
    while (scalar.expression && scalar.expression->knowledge->replaced) {
        scalar = scalar.expression->knowledge->replacement;
    }
    const Expression *expression = scalar.expression;
    if (!expression || expression->form == EXPRESSION_SYMBOL || expression->knowledge->is_basic ||
        expression->depth > MAX_EXPRESSION_DEPTH || !expression->symbols->replacement_count) {
        return scalar;
    }
    Knowledge *knowledge = expression->knowledge;
    if (knowledge->resolved_after != expression->symbols->replacement_count) {
        /* Marked current first, so that a replacement that leads back here ends the search. */
        knowledge->resolved_after = expression->symbols->replacement_count;
        knowledge->resolved = scalar;
        Scalar rebuilt = resolve_parts(expression);
        knowledge->resolved = rebuilt.expression == expression ? scalar : scalar_resolve(rebuilt);
    }
    return knowledge->resolved;
}

size_t symbols_slot_count(const Symbols *symbols) {
    return symbols->expressions.count;
}

size_t expression_slot(const Expression *expression) {
    return expression->slot;
}

Scalar scalar_evaluate(Scalar scalar, const Number *slots) {
    if (!scalar.expression) {
        return scalar;
    }
    return (Scalar){.kind = scalar.kind, .value = slots[scalar.expression->slot]};
}

bool symbols_evaluate(const Symbols *symbols, Number *slots) {
    bool ok = true;
    for (size_t slot = 0; slot < symbols->expressions.count; slot++) {
        const Expression *expression = symbols->expressions.items[slot];
        if (expression->form == EXPRESSION_POLYNOMIAL) {
            ok &= terms_evaluate(expression->terms, expression->term_count, slots,
                                 &slots[slot].integer);
        } else if (expression->form == EXPRESSION_OPERATION) {
            Scalar result;
            ok &= arithmetic_apply(expression->arithmetic,
                                   scalar_evaluate(expression->operands[0], slots),
                                   scalar_evaluate(expression->operands[1], slots), &result);
            slots[slot] = result.value;
        }
    }
    return ok;
}
