#include "compiler/lang/operators.h"

#include <string.h>

#include "compiler/lang/access.h"
#include "compiler/lang/dict.h"
#include "compiler/lang/iterate.h"
#include "compiler/lang/numbers.h"
#include "compiler/lang/tensors.h"

static bool give_truth(bool truth, Value *result) {
    *result = value_bool(truth);
    return true;
}

bool value_truth(Interpreter *interpreter, Value value, bool *truth, Error *error) {
    value = value_read(interpreter, value);
    if (value.kind == VALUE_TENSOR &&
        !tensor_to_number(interpreter, "__bool__", value, &value, error)) {
        return false;
    }
    if (value.kind == VALUE_BOOL) {
        *truth = value.integer;
    } else if (value_is_number(value)) {
        *truth = number_compare(value, RELATION_NE, value_int(0));
    } else {
        *truth = value.kind != VALUE_NONE && container_length(interpreter, value) != 0;
    }
    return true;
}

bool operate_unary(Interpreter *interpreter, Operator operation, Value operand, Value *result,
                   Error *error) {
    operand = value_read(interpreter, operand);
    if (operation == OPERATOR_NOT) {
        bool truth;
        return value_truth(interpreter, operand, &truth, error) && give_truth(!truth, result);
    }
    if (operand.kind == VALUE_TENSOR) {
        return tensor_method(interpreter, operator_info[operation].method, &operand, 1, result,
                             error);
    }
    if (!value_is_number(operand) ||
        (operand.kind == VALUE_FLOAT && operation == OPERATOR_INVERT)) {
        return error_raise(error, "TypeError", "bad operand type for unary %s: '%s'",
                           operator_info[operation].symbol, value_kind_name(operand.kind));
    }
    if (operation == OPERATOR_NEG) {
        return number_apply(ARITHMETIC_NEG, operand, result, error);
    }
    return operation == OPERATOR_POS
               ? number_operate(OPERATOR_MUL, value_int(1), operand, result, error)
               : number_operate(OPERATOR_SUB, value_int(-1), operand, result, error);
}

/* ---- Identity, equality and order ---- */

static bool is_none(Interpreter *interpreter, Value value) {
    return value.kind == VALUE_LAZY ? interpreter->hooks->is_none(interpreter->trace, value.source)
                                    : value.kind == VALUE_NONE;
}

static bool same_object(Interpreter *interpreter, Value left, Value right) {
    if (left.kind == VALUE_NONE || right.kind == VALUE_NONE) {
        return is_none(interpreter, left) && is_none(interpreter, right);
    }
    left = value_read(interpreter, left);
    right = value_read(interpreter, right);
    if (left.kind != right.kind) {
        return false;
    }
    if (left.expression || right.expression) {
        return value_identical(number_fix(left), number_fix(right));
    }
    if (value_is_object(left) && left.object->source && right.object->source) {
        return interpreter->hooks->same_object(interpreter->trace, left.object->source,
                                               right.object->source);
    }
    return value_identical(left, right);
}

bool values_compare(Interpreter *interpreter, Operator operation, Value left, Value right,
                    bool *truth, Error *error) {
    Value outcome;
    if (!interpreter_descend(interpreter, error)) {
        return false;
    }
    bool compared = operate(interpreter, operation, left, right, &outcome, error);
    interpreter_ascend(interpreter);
    if (compared) {
        compared = value_truth(interpreter, outcome, truth, error);
        value_release(outcome);
    }
    return compared;
}

/* As containers compare their items: a tensor or an object equals itself without being asked. */
static bool items_equal(Interpreter *interpreter, Value left, Value right, bool *equal,
                        Error *error) {
    left = value_read(interpreter, left);
    right = value_read(interpreter, right);
    *equal = left.kind >= VALUE_TENSOR && value_identical(left, right);
    return *equal || values_compare(interpreter, OPERATOR_EQ, left, right, equal, error);
}

static bool give_order(int64_t left, Operator operation, int64_t right, Value *result) {
    Relation relation = (Relation)(operation - OPERATOR_EQ);
    return give_truth(number_compare(value_int(left), relation, value_int(right)), result);
}

static bool compare_sequences(Interpreter *interpreter, Operator operation, const Object *left,
                              const Object *right, Value *result, Error *error) {
    bool ordering = operation >= OPERATOR_LT;
    size_t shorter = left->count < right->count ? left->count : right->count;
    for (size_t i = 0; i < shorter && (ordering || left->count == right->count); i++) {
        bool equal;
        if (!items_equal(interpreter, left->items[i], right->items[i], &equal, error)) {
            return false;
        }
        if (!equal) {
            bool truth = operation == OPERATOR_NE;
            return (!ordering || values_compare(interpreter, operation, left->items[i],
                                                right->items[i], &truth, error)) &&
                   give_truth(truth, result);
        }
    }
    return give_order((int64_t)left->count, operation, (int64_t)right->count, result);
}

static bool dicts_equal(Interpreter *interpreter, const Object *left, Object *right, bool *equal,
                        Error *error) {
    *equal = left->count == right->count;
    for (size_t i = 0; *equal && i < left->count; i += 2) {
        const Value *other = dict_find(right, left->items[i].string);
        *equal = other != NULL;
        if (other && !items_equal(interpreter, left->items[i + 1], *other, equal, error)) {
            return false;
        }
    }
    return true;
}

static bool ranges_equal(Range a, Range b) {
    return a.length == b.length && (a.length == 0 || a.start == b.start) &&
           (a.length <= 1 || a.step == b.step);
}

static bool same_sequence_type(Value left, Value right) {
    return value_is_sequence(left) && value_is_sequence(right) &&
           value_is_tuple(left) == value_is_tuple(right);
}

static bool compare(Interpreter *interpreter, Operator operation, Value left, Value right,
                    Value *result, Error *error) {
    if (value_is_number(left) && value_is_number(right)) {
        return give_truth(number_compare(left, (Relation)(operation - OPERATOR_EQ), right), result);
    }
    if (left.kind == VALUE_STRING && right.kind == VALUE_STRING) {
        return give_order(strcmp(left.string->bytes, right.string->bytes), operation, 0, result);
    }
    if (same_sequence_type(left, right)) {
        return compare_sequences(interpreter, operation, left.object, right.object, result, error);
    }
    if (operation >= OPERATOR_LT) {
        return error_raise(error, "TypeError",
                           "'%s' not supported between instances of '%s' and '%s'",
                           operator_info[operation].symbol, value_kind_name(left.kind),
                           value_kind_name(right.kind));
    }
    bool equal;
    if (left.kind == VALUE_RANGE && right.kind == VALUE_RANGE) {
        equal = ranges_equal(range_read(interpreter, left), range_read(interpreter, right));
    } else if (left.kind != VALUE_DICT || right.kind != VALUE_DICT) {
        equal = same_object(interpreter, left, right);
    } else if (!dicts_equal(interpreter, left.object, right.object, &equal, error)) {
        return false;
    }
    return give_truth(equal == (operation == OPERATOR_EQ), result);
}

/* ---- Membership ---- */

static bool iterable_contains(Interpreter *interpreter, Value iterable, Value wanted, bool *found,
                              Error *error) {
    Value iterator;
    if (!iterator_new(interpreter, iterable, &iterator, error)) {
        return false;
    }
    Value item = value_none();
    bool searched = true;
    *found = false;
    while (searched && !*found && item.kind != VALUE_UNBOUND) {
        searched = iterator_next(interpreter, iterator, &item, error);
        if (searched && item.kind != VALUE_UNBOUND) {
            searched = items_equal(interpreter, item, wanted, found, error);
            value_release(item);
        }
    }
    value_release(iterator);
    return searched;
}

static bool contains(Interpreter *interpreter, Value container, Value item, bool *found,
                     Error *error) {
    ValueKind kind = value_read_kind(interpreter, container);
    if (kind == VALUE_DICT) {
        *found = dict_lookup(interpreter, container, item).kind != VALUE_UNBOUND;
        return true;
    }
    if (kind == VALUE_TENSOR) {
        Value answer;
        if (!tensor_method(interpreter, "__contains__", (Value[]){container, item}, 2, &answer,
                           error)) {
            return false;
        }
        bool known = value_truth(interpreter, answer, found, error);
        value_release(answer);
        return known;
    }
    if (kind != VALUE_STRING) {
        return iterable_contains(interpreter, container, item, found, error);
    }
    item = value_read(interpreter, item);
    if (item.kind != VALUE_STRING) {
        return error_raise(error, "TypeError", "'in <string>' requires string as left operand");
    }
    *found = strstr(value_read(interpreter, container).string->bytes, item.string->bytes) != NULL;
    return true;
}

/* ---- Joining and repeating ---- */

static bool join_strings(const String *first, int64_t repeats, const String *last, Value *result,
                         Error *error) {
    if (first->length && (uint64_t)repeats > (STRING_MAX_BYTES - last->length) / first->length) {
        return error_raise(error, "MemoryError", "a string may have at most %d bytes",
                           STRING_MAX_BYTES);
    }
    *result = value_joined_strings(first, (size_t)repeats, last);
    return true;
}

/* Appends the first `count` items of `from`, which may be `to` itself, that many times. */
static bool push_repeats(Object *to, const Object *from, size_t count, int64_t repeats,
                         Error *error) {
    uint64_t added = count && repeats > OBJECT_MAX_ITEMS ? UINT32_MAX : count * (uint64_t)repeats;
    if (!object_check_count(to->count + added, error)) {
        return false;
    }
    for (size_t i = 0; i < added; i++) {
        object_push(to, value_retain(from->items[i % count]));
    }
    return true;
}

static bool join_sequences(Interpreter *interpreter, const Object *first, int64_t repeats,
                           const Object *last, Value *result, Error *error) {
    ValueKind kind = first->kind == VALUE_LIST ? VALUE_LIST : VALUE_TUPLE;
    bool shaped = first->kind == VALUE_SHAPE || (last && last->kind == VALUE_SHAPE);
    Object *joined = object_new(&interpreter->heap, kind, 0);
    if (!push_repeats(joined, first, first->count, repeats, error) ||
        (last && !push_repeats(joined, last, last->count, 1, error))) {
        value_release(value_object(joined));
        return false;
    }
    for (size_t i = 0; shaped && i < joined->count; i++) {
        shaped = value_read_kind(interpreter, joined->items[i]) == VALUE_INT;
    }
    joined->kind = shaped ? VALUE_SHAPE : kind;
    *result = value_object(joined);
    return true;
}

static bool repeat(Interpreter *interpreter, Value sequence, Value count, Value *result,
                   Error *error) {
    int64_t repeats;
    if (!value_read_integer(interpreter, count, &repeats, error)) {
        return false;
    }
    repeats = repeats < 0 ? 0 : repeats;
    return sequence.kind == VALUE_STRING
               ? join_strings(sequence.string, repeats, &(String){0}, result, error)
               : join_sequences(interpreter, sequence.object, repeats, NULL, result, error);
}

static bool is_repeatable(Value value) {
    return value.kind == VALUE_STRING || value_is_sequence(value);
}

static bool operate_on_sequences(Interpreter *interpreter, Operator operation, Value left,
                                 Value right, Value *result, Error *error) {
    if (operation == OPERATOR_ADD && left.kind == VALUE_STRING && right.kind == VALUE_STRING) {
        return join_strings(left.string, 1, right.string, result, error);
    }
    if (operation == OPERATOR_ADD && same_sequence_type(left, right)) {
        return join_sequences(interpreter, left.object, 1, right.object, result, error);
    }
    if (operation == OPERATOR_MUL && is_repeatable(left) != is_repeatable(right)) {
        return is_repeatable(left) ? repeat(interpreter, left, right, result, error)
                                   : repeat(interpreter, right, left, result, error);
    }
    if (operation == OPERATOR_MOD && left.kind == VALUE_STRING) {
        return error_raise(error, "TypeError",
                           "fusec does not support '%%' formatting; use an f-string");
    }
    return refuse_operands(operation, left, right, error);
}

/* ---- Dispatch ---- */

static bool mixes_with_tensors(Value value) {
    return value.kind == VALUE_TENSOR || value_is_number(value);
}

bool operate(Interpreter *interpreter, Operator operation, Value left, Value right, Value *result,
             Error *error) {
    if (operation == OPERATOR_IS || operation == OPERATOR_IS_NOT) {
        return give_truth(same_object(interpreter, left, right) == (operation == OPERATOR_IS),
                          result);
    }
    if (operation == OPERATOR_IN || operation == OPERATOR_NOT_IN) {
        bool found;
        return contains(interpreter, right, left, &found, error) &&
               give_truth(found == (operation == OPERATOR_IN), result);
    }
    left = value_read(interpreter, left);
    right = value_read(interpreter, right);
    const OperatorInfo *info = &operator_info[operation];
    if (left.kind == VALUE_TENSOR && mixes_with_tensors(right)) {
        return tensor_method(interpreter, info->method, (Value[]){left, right}, 2, result, error);
    }
    if (right.kind == VALUE_TENSOR && mixes_with_tensors(left)) {
        return tensor_method(interpreter, info->reflected, (Value[]){right, left}, 2, result,
                             error);
    }
    if (operation >= OPERATOR_EQ) {
        return compare(interpreter, operation, left, right, result, error);
    }
    if (value_is_number(left) && value_is_number(right)) {
        return number_operate(operation, left, right, result, error);
    }
    return operate_on_sequences(interpreter, operation, left, right, result, error);
}

static bool repeat_in_place(Interpreter *interpreter, Object *list, Value count, Error *error) {
    int64_t repeats;
    if (!value_read_integer(interpreter, count, &repeats, error)) {
        return false;
    }
    if (repeats > 0) {
        return push_repeats(list, list, list->count, repeats - 1, error);
    }
    if (list->source) {
        return error_raise(error, ERROR_UNTRACEABLE, "a list from outside the graph is emptied");
    }
    while (list->count) {
        value_release(list->items[--list->count]);
    }
    return true;
}

bool operate_in_place(Interpreter *interpreter, Operator operation, Value left, Value right,
                      Value *result, Error *error) {
    bool grows = operation == OPERATOR_ADD || operation == OPERATOR_MUL;
    if (grows && value_read_kind(interpreter, left) == VALUE_LIST) {
        bool grown =
            operation == OPERATOR_ADD
                ? list_extend(interpreter, left, right, error)
                : repeat_in_place(interpreter, value_read(interpreter, left).object, right, error);
        *result = grown ? value_retain(left) : value_none();
        return grown;
    }
    left = value_read(interpreter, left);
    const char *method = operator_info[operation].in_place;
    if (left.kind == VALUE_TENSOR && !left.tensor->is_number &&
        function_find(interpreter->table, SCOPE_METHOD, method)) {
        return tensor_method(interpreter, method, (Value[]){left, right}, 2, result, error);
    }
    return operate(interpreter, operation, left, right, result, error);
}
