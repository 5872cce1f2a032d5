#include "compiler/capture/guard.h"

#include <string.h>

#include "compiler/ops/alias.h"

void guards_free(Guards *guards) {
    ARRAY_FREE(&guards->paths);
    ARRAY_FREE(&guards->guards);
    ARRAY_FREE(&guards->input_paths);
    ARRAY_FREE(&guards->values);
    ARRAY_FREE(&guards->inputs);
    ARRAY_FREE(&guards->slots);
    symbols_release(guards->symbols);
}

/* Code compiled under fullgraph also serves a caller that does not insist on it. */
static bool options_allow(CompileOptions compiled, CompileOptions asked) {
    return (asked | (compiled & COMPILE_FULLGRAPH)) == compiled;
}

/* Returns the first dimension whose constant differs, or the rank. Symbols take their values. */
static size_t match_extents(const Size *expected, const Size *actual, const int *slots_of, int rank,
                            Number *slots) {
    int differing = rank;
    for (int dim = rank - 1; dim >= 0; dim--) {
        if (slots_of[dim] != NO_SLOT) {
            slots[slots_of[dim]].integer = actual[dim];
        } else if (expected[dim] != actual[dim] && !size_is_symbolic(expected[dim])) {
            differing = dim;
        }
    }
    return (size_t)differing;
}

static bool check_tensor(Guards *guards, Builder *eager, const TensorGuard *guard, Tensor *tensor) {
    if (tensor->view) {
        size_t mark = builder_mark(eager);
        alias_refresh(eager, tensor);
        builder_release(eager, mark);
    }
    const Layout *expected = &guard->layout;
    const Layout *actual = &tensor->layout;
    Miss *miss = &guards->miss;
    miss->mismatches = (expected->dtype != actual->dtype ? MISMATCH_DTYPE : 0) |
                       (expected->device != actual->device ? MISMATCH_DEVICE : 0) |
                       (guard->requires_grad != tensor->requires_grad ? MISMATCH_REQUIRES_GRAD : 0);
    int rank = expected->rank;
    if (rank != actual->rank) {
        miss->mismatches |= MISMATCH_RANK;
        return false;
    }
    Number *slots = guards->slots.items;
    miss->first = match_extents(expected->sizes, actual->sizes, guard->size_slots, rank, slots);
    miss->second =
        match_extents(expected->strides, actual->strides, guard->stride_slots, rank, slots);
    miss->mismatches |= (miss->first < (size_t)rank ? MISMATCH_SIZE : 0) |
                        (miss->second < (size_t)rank ? MISMATCH_STRIDE : 0);
    guards->inputs.items[guard->input] = tensor;
    return miss->mismatches == 0;
}

static bool check_strides(Guards *guards, const Layout *expected, const Layout *actual) {
    for (int dim = 0; dim < expected->rank; dim++) {
        if (size_evaluate(expected->strides[dim], guards->slots.items) != actual->strides[dim]) {
            guards->miss.mismatches = MISMATCH_STRIDE;
            guards->miss.second = (size_t)dim;
            return false;
        }
    }
    return true;
}

/* If the arithmetic itself fails, the miss is one past the last guard. A guard that fails as well
 * makes the better reason: a size of 0 is why something was divided by it. */
static bool check_symbols(Guards *guards) {
    bool evaluated = symbols_evaluate(guards->symbols, guards->slots.items);
    size_t count;
    const SymbolGuard *assumptions = symbols_guards(guards->symbols, &count);
    size_t passed = 0;
    while (passed < count && symbol_guard_passes(&assumptions[passed], guards->slots.items)) {
        passed++;
    }
    guards->miss.first = passed;
    return passed == count && evaluated;
}

static bool check_distinct(Guards *guards, const DistinctGuard *distinct) {
    const Value *values = guards->values.items;
    uint32_t *table = distinct->table;
    size_t mask = distinct->table_size - 1;
    memset(table, 0, distinct->table_size * sizeof *table);
    for (size_t i = 0; i < distinct->count; i++) {
        int64_t address = values[distinct->paths[i]].integer;
        size_t at = ((uint64_t)address * 0x9e3779b97f4a7c15U >> 32) & mask;
        for (; table[at]; at = (at + 1) & mask) {
            if (values[distinct->paths[table[at] - 1]].integer == address) {
                guards->miss.first = distinct->paths[table[at] - 1];
                guards->miss.second = distinct->paths[i];
                return false;
            }
        }
        table[at] = (uint32_t)i + 1;
    }
    return true;
}

static bool check_separate(Guards *guards) {
    size_t written;
    size_t other;
    if (!program_find_overlap(guards->program, guards->inputs.items, &written, &other)) {
        return true;
    }
    guards->miss.first = guards->input_paths.items[written];
    guards->miss.second = guards->input_paths.items[other];
    return false;
}

static bool check_value(Guards *guards, Interpreter *interpreter, const Guard *guard) {
    Value value = guards->values.items[guard->path];
    Value expected = guard->expected;
    switch (guard->kind) {
    case GUARD_BOUND:
        return (value.kind != VALUE_UNBOUND) == expected.integer;
    case GUARD_NONE:
        return value.kind != VALUE_UNBOUND && (value.kind == VALUE_NONE) == expected.integer;
    case GUARD_CONSTANT:
        return value_identical(value, expected);
    case GUARD_NUMBER:
        guards->slots.items[guard->slot].integer = value.integer;
        return value.kind == expected.kind;
    case GUARD_OBJECT:
        return value.kind == expected.kind && value.object->code == guard->code &&
               value.object->variant == guard->variant && value.object->count == guard->count;
    case GUARD_TENSOR:
        return value.kind == VALUE_TENSOR &&
               check_tensor(guards, &interpreter->eager, guard->tensor, value.tensor);
    case GUARD_SAME:
        return value_identical(value, guards->values.items[guard->other]) == expected.integer;
    case GUARD_OVERLAP: {
        Value other = guards->values.items[guard->other];
        return value.kind == VALUE_TENSOR && other.kind == VALUE_TENSOR &&
               value.tensor != other.tensor && tensors_overlap(value.tensor, other.tensor);
    }
    case GUARD_STRIDES:
        return check_strides(guards, &guard->tensor->layout, &value.tensor->layout);
    default:
        return value.kind == expected.kind;
    }
}

static bool check(Guards *guards, Interpreter *interpreter, const Guard *guard) {
    switch (guard->kind) {
    case GUARD_OPTIONS:
        return options_allow((CompileOptions)guard->expected.integer, interpreter->compiling);
    case GUARD_GRAD_MODE:
        return interpreter->eager.grad_enabled == guard->expected.integer;
    case GUARD_DEFAULT_DEVICE:
        return interpreter->eager.default_device == guard->expected.integer;
    case GUARD_SYMBOLS:
        return check_symbols(guards);
    case GUARD_DISTINCT:
        return check_distinct(guards, guard->distinct);
    case GUARD_SEPARATE:
        return check_separate(guards);
    default:
        return check_value(guards, interpreter, guard);
    }
}

bool guards_check(Guards *guards, Interpreter *interpreter, const Frame *frame) {
    /* These allocate on the first check only, but for the slots, which a backward pass may add. */
    ARRAY_RESERVE(&guards->values, guards->paths.count);
    ARRAY_RESERVE(&guards->inputs, guards->input_paths.count);
    ARRAY_RESERVE(&guards->slots, symbols_slot_count(guards->symbols));

    Value *values = guards->values.items;
    for (size_t i = 0; i < guards->paths.count; i++) {
        values[i] = path_follow(&guards->paths.items[i], interpreter, frame, values);
    }
    FOR_EACH(guard, &guards->guards) {
        if (!check(guards, interpreter, guard)) {
            guards->miss.guard = guard;
            return false;
        }
    }
    return true;
}

bool guards_next_miss(Guards *guards, Interpreter *interpreter) {
    const Guard *end = guards->guards.items + guards->guards.count;
    bool values_passed = guards->miss.guard->kind >= GUARD_SYMBOLS;
    for (const Guard *guard = guards->miss.guard + 1; guard < end; guard++) {
        bool judged = values_passed || guard->kind < GUARD_SYMBOLS;
        if (judged && !check(guards, interpreter, guard)) {
            guards->miss.guard = guard;
            return true;
        }
    }
    return false;
}
