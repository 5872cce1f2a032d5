#include "compiler/lang/ordering.h"

#include <string.h>

#include "base/memory.h"
#include "compiler/lang/iterate.h"
#include "compiler/lang/operators.h"
#include "compiler/lang/tensors.h"

/* The items and their keys, in rows of their own that no key function can change. */
typedef struct {
    Interpreter *interpreter;
    Value items;
    Value keys;
} Keyed;

static bool keyed_init(Keyed *keyed, const BuiltinCall *call, Error *error) {
    Interpreter *interpreter = call->interpreter;
    *keyed = (Keyed){.interpreter = interpreter};
    if (call->count > 1) {
        keyed->items = object_of(&interpreter->heap, VALUE_TUPLE, call->values, call->count);
    } else if (iterable_items(interpreter, call->values[0], &keyed->items, error)) {
        const Object *given = keyed->items.object;
        value_store(&keyed->items,
                    object_of(&interpreter->heap, VALUE_TUPLE, given->items, given->count));
    } else {
        return false;
    }
    const Object *items = keyed->items.object;
    Value function = value_read(interpreter, call->options[0]);
    if (function.kind == VALUE_UNBOUND || function.kind == VALUE_NONE) {
        keyed->keys = value_retain(keyed->items);
        return true;
    }
    keyed->keys = value_object(object_new(&interpreter->heap, VALUE_TUPLE, items->count));
    for (size_t i = 0; i < items->count; i++) {
        Value key;
        if (!value_call(interpreter, function,
                        &(Invocation){.values = &items->items[i], .count = 1}, &key, error)) {
            return false;
        }
        object_push(keyed->keys.object, key);
    }
    return true;
}

static void keyed_free(const Keyed *keyed) {
    value_release(keyed->items);
    value_release(keyed->keys);
}

static bool keyed_compare(const Keyed *keyed, Operator operation, size_t left, size_t right,
                          bool *truth, Error *error) {
    const Value *keys = keyed->keys.object->items;
    return values_compare(keyed->interpreter, operation, keys[left], keys[right], truth, error);
}

/* A merge sort, since it must be stable and its comparisons can fail. */
static bool sort(const Keyed *keyed, Operator before, size_t *order, size_t *scratch, size_t count,
                 Error *error) {
    size_t half = count / 2;
    if (count < 2) {
        return true;
    }
    if (!sort(keyed, before, order, scratch, half, error) ||
        !sort(keyed, before, order + half, scratch, count - half, error)) {
        return false;
    }
    memcpy(scratch, order, half * sizeof *order);
    for (size_t left = 0, right = half, next = 0; left < half; next++) {
        bool takes_right = false;
        if (right < count &&
            !keyed_compare(keyed, before, order[right], scratch[left], &takes_right, error)) {
            return false;
        }
        order[next] = takes_right ? order[right++] : scratch[left++];
    }
    return true;
}

static bool sort_into_list(const Keyed *keyed, bool reverse, Value *result, Error *error) {
    const Object *items = keyed->items.object;
    size_t *order = NEW_ARRAY(size_t, 2 * items->count + 1);
    for (size_t i = 0; i < items->count; i++) {
        order[i] = i;
    }
    bool sorted = sort(keyed, reverse ? OPERATOR_GT : OPERATOR_LT, order, order + items->count,
                       items->count, error);
    if (sorted) {
        *result = value_object(object_new(&keyed->interpreter->heap, VALUE_LIST, items->count));
        for (size_t i = 0; i < items->count; i++) {
            object_push(result->object, value_retain(items->items[order[i]]));
        }
    }
    free(order);
    return sorted;
}

bool builtin_sorted(const BuiltinCall *call, Value *result, Error *error) {
    Keyed keyed;
    bool reverse = false;
    bool sorted = keyed_init(&keyed, call, error) &&
                  (call->options[1].kind == VALUE_UNBOUND ||
                   value_truth(call->interpreter, call->options[1], &reverse, error)) &&
                  sort_into_list(&keyed, reverse, result, error);
    keyed_free(&keyed);
    return sorted;
}

static bool choose_extreme(const BuiltinCall *call, const Keyed *keyed, Value *result,
                           Error *error) {
    const Object *items = keyed->items.object;
    if (items->count == 0) {
        *result = value_retain(call->options[1]);
        return result->kind != VALUE_UNBOUND ||
               error_raise(error, "ValueError", "%s() arg is an empty sequence",
                           call->builtin->name);
    }
    size_t best = 0;
    for (size_t i = 1; i < items->count; i++) {
        bool better;
        if (!keyed_compare(keyed, (Operator)call->builtin->variant, i, best, &better, error)) {
            return false;
        }
        best = better ? i : best;
    }
    *result = value_retain(items->items[best]);
    return true;
}

/* Under fullgraph, a number from item() cannot be compared here, so the graph chooses. */
static bool choose_in_graph(const BuiltinCall *call, Value *result, Error *error) {
    Interpreter *interpreter = call->interpreter;
    const Function *where = function_find(interpreter->table, SCOPE_TORCH, "where");
    Value operands[] = {value_none(), value_none(), value_none()};
    Value zero = value_none();
    /* Subtracting a zero of the graph's own makes both choices numbers of full precision. */
    bool chosen = operate(interpreter, (Operator)call->builtin->variant, call->values[1],
                          call->values[0], &operands[0], error) &&
                  operate(interpreter, OPERATOR_MUL, operands[0], value_int(0), &zero, error) &&
                  operate(interpreter, OPERATOR_SUB, call->values[1], zero, &operands[1], error) &&
                  operate(interpreter, OPERATOR_SUB, call->values[0], zero, &operands[2], error) &&
                  tensor_call(interpreter, where, &(Invocation){.values = operands, .count = 3},
                              result, error);
    if (chosen) {
        result->tensor->is_number = true;
    }
    value_release(zero);
    for (size_t i = 0; i < COUNT(operands); i++) {
        value_release(operands[i]);
    }
    return chosen;
}

bool builtin_extreme(const BuiltinCall *call, Value *result, Error *error) {
    if (call->count == 2 && call->options[0].kind == VALUE_UNBOUND) {
        Value first = value_read(call->interpreter, call->values[0]);
        Value second = value_read(call->interpreter, call->values[1]);
        int traced = value_is_traced_number(first) + value_is_traced_number(second);
        if (traced > 0 && traced + value_is_number(first) + value_is_number(second) == 2) {
            return choose_in_graph(call, result, error);
        }
    }
    Keyed keyed;
    bool chosen = keyed_init(&keyed, call, error) && choose_extreme(call, &keyed, result, error);
    keyed_free(&keyed);
    return chosen;
}
