/* The bytecode loop. Whatever an instruction that fails leaves on the stack, frame_leave releases.
 */
#include "compiler/lang/access.h"
#include "compiler/lang/builtins.h"
#include "compiler/lang/call.h"
#include "compiler/lang/collector.h"
#include "compiler/lang/iterate.h"
#include "compiler/lang/operators.h"
#include "compiler/lang/print.h"

static bool push(Frame *frame, Value value) {
    *frame->top++ = value;
    return true;
}

static bool drop(Frame *frame, int count) {
    for (; count > 0; count--) {
        value_release(*--frame->top);
    }
    return true;
}

/* Puts `*result` in the place of its operands. */
static bool replace(Frame *frame, int operand_count, const Value *result) {
    drop(frame, operand_count);
    return push(frame, *result);
}

/* ---- Variables ---- */

static bool load_local(Frame *frame, Value value, const char *name, Error *error) {
    if (value.kind == VALUE_UNBOUND) {
        return error_raise(error, "UnboundLocalError",
                           "cannot access variable '%s' where it is not associated with a value",
                           name);
    }
    return push(frame, value_retain(value));
}

static Value *cell_contents(Interpreter *interpreter, Value cell) {
    return &value_read(interpreter, cell).object->items[0];
}

static Value captured_cell(Interpreter *interpreter, const Frame *frame, int index) {
    const Object *function = value_read(interpreter, frame->slots[0]).object;
    return function->items[frame->code->default_count + index];
}

static Value *global(Interpreter *interpreter, int index) {
    return interpreter->trace ? interpreter->hooks->global(interpreter->trace, index)
                              : &interpreter->globals.items[index];
}

static bool load_global(Interpreter *interpreter, Frame *frame, int index, Error *error) {
    Value value = *global(interpreter, index);
    if (value.kind == VALUE_UNBOUND) {
        return refuse_undefined_name(unit_global_name(&interpreter->unit, index), error);
    }
    return push(frame, value_retain(value));
}

static bool make_cells(Interpreter *interpreter, Frame *frame) {
    for (int i = 1; i < frame->code->slot_count; i++) {
        Value *slot = &frame->slots[i];
        if (frame->code->variables[i].is_cell) {
            value_store(slot, object_of(&interpreter->heap, VALUE_CELL, slot, 1));
        }
    }
    return true;
}

static bool execute_variable(Interpreter *interpreter, Frame *frame, Opcode opcode, int index,
                             Error *error) {
    const Code *code = frame->code;
    switch (opcode) {
    case OPCODE_LOAD_LOCAL:
    case OPCODE_SHARE_CELL:
        return load_local(frame, frame->slots[index], code->variables[index].name, error);
    case OPCODE_LOAD_CELL:
        return load_local(frame, *cell_contents(interpreter, frame->slots[index]),
                          code->variables[index].name, error);
    case OPCODE_LOAD_CAPTURED:
        return load_local(frame,
                          *cell_contents(interpreter, captured_cell(interpreter, frame, index)),
                          code->captured[index], error);
    case OPCODE_SHARE_CAPTURED:
        return push(frame, value_retain(captured_cell(interpreter, frame, index)));
    case OPCODE_LOAD_GLOBAL:
        return load_global(interpreter, frame, index, error);
    case OPCODE_STORE_LOCAL:
        value_store(&frame->slots[index], *--frame->top);
        return true;
    case OPCODE_STORE_CELL:
        value_store(cell_contents(interpreter, frame->slots[index]), *--frame->top);
        return true;
    default:
        value_store(global(interpreter, index), *--frame->top);
        return true;
    }
}

/* ---- Building and taking apart ---- */

static bool build_dict(Interpreter *interpreter, Frame *frame, int count, Error *error) {
    const Value *pairs = frame->top - count;
    Value dict = value_object(object_new(&interpreter->heap, VALUE_DICT, (size_t)count));
    for (int i = 0; i < count; i += 2) {
        if (!item_store(interpreter, dict, pairs[i], pairs[i + 1], error)) {
            value_release(dict);
            return false;
        }
    }
    return replace(frame, count, &dict);
}

static bool build_object(Interpreter *interpreter, Frame *frame, ValueKind kind, int count) {
    Value object = object_of(&interpreter->heap, kind, frame->top - count, (size_t)count);
    return replace(frame, count, &object);
}

static bool unpack(Interpreter *interpreter, Frame *frame, int count, int star, Error *error) {
    Value all;
    if (!iterable_items(interpreter, frame->top[-1], &all, error)) {
        return false;
    }
    const Value *items = all.object->items;
    int found = (int)all.object->count;
    int needed = count - (star >= 0);
    bool fits = star >= 0 ? found >= needed : found == needed;
    if (fits) {
        drop(frame, 1);
        for (int i = count - 1; i >= 0; i--) {
            push(frame, i == star ? object_of(&interpreter->heap, VALUE_LIST, items + i,
                                              (size_t)(found - needed))
                                  : value_retain(items[i > star ? i + found - count : i]));
        }
    }
    value_release(all);
    return fits || error_raise(error, "ValueError", "%s values to unpack (expected %s%d, got %d)",
                               found < needed ? "not enough" : "too many",
                               star >= 0 ? "at least " : "", needed, found);
}

static bool format(Interpreter *interpreter, Frame *frame, const Bytecode *instruction,
                   Error *error) {
    int count = instruction->operand;
    Value text;
    return format_values(interpreter, frame->top - count, instruction->names, count, &text,
                         error) &&
           replace(frame, count, &text);
}

static bool execute_structure(Interpreter *interpreter, Frame *frame, const Bytecode *instruction,
                              Error *error) {
    int count = instruction->operand;
    Value *top = frame->top;
    switch (instruction->opcode) {
    case OPCODE_BUILD:
        return instruction->kind == VALUE_DICT
                   ? build_dict(interpreter, frame, count, error)
                   : build_object(interpreter, frame, instruction->kind, count);
    case OPCODE_APPEND:
        return list_append(interpreter, top[-1 - count], top[-1], error) && drop(frame, 1);
    case OPCODE_EXTEND:
        return list_extend(interpreter, top[-2], top[-1], error) && drop(frame, 1);
    case OPCODE_FREEZE: {
        const Object *list = value_read(interpreter, top[-1]).object;
        Value tuple = object_of(&interpreter->heap, VALUE_TUPLE, list->items, list->count);
        return replace(frame, 1, &tuple);
    }
    case OPCODE_UNPACK:
        return unpack(interpreter, frame, count, instruction->star, error);
    default:
        return format(interpreter, frame, instruction, error);
    }
}

/* ---- Operators and calls ---- */

static bool call(Interpreter *interpreter, Frame *frame, const Bytecode *instruction,
                 Error *error) {
    int operand_count = 1 + instruction->operand + instruction->name_count;
    const Value *operands = frame->top - operand_count;
    Invocation invocation = {.values = operands + 1,
                             .count = (size_t)instruction->operand,
                             .keyword_values = frame->top - instruction->name_count,
                             .keywords = instruction->names,
                             .keyword_count = (size_t)instruction->name_count};
    Value spread = value_none();
    if (instruction->opcode == OPCODE_CALL_SPREAD) {
        if (!iterable_items(interpreter, operands[1], &spread, error)) {
            return false;
        }
        invocation.values = spread.object->items;
        invocation.count = spread.object->count;
    }
    Value result;
    bool called = value_call(interpreter, operands[0], &invocation, &result, error);
    value_release(spread);
    return called && replace(frame, operand_count, &result);
}

static bool execute_operator(Interpreter *interpreter, Frame *frame, const Bytecode *instruction,
                             Error *error) {
    Operator operation = (Operator)instruction->operand;
    const Value *top = frame->top;
    Value result;
    switch (instruction->opcode) {
    case OPCODE_UNARY:
        return operate_unary(interpreter, operation, top[-1], &result, error) &&
               replace(frame, 1, &result);
    case OPCODE_BINARY:
        return operate(interpreter, operation, top[-2], top[-1], &result, error) &&
               replace(frame, 2, &result);
    case OPCODE_AUGMENT:
        return operate_in_place(interpreter, operation, top[-2], top[-1], &result, error) &&
               replace(frame, 2, &result);
    case OPCODE_LOAD_ATTRIBUTE:
        return attribute_load(interpreter, top[-1], instruction->name, &result, error) &&
               replace(frame, 1, &result);
    case OPCODE_STORE_ATTRIBUTE:
        return attribute_store(interpreter, top[-1], instruction->name, top[-2], error) &&
               drop(frame, 2);
    case OPCODE_LOAD_ITEM:
        return item_load(interpreter, top[-2], top[-1], &result, error) &&
               replace(frame, 2, &result);
    case OPCODE_STORE_ITEM:
        return item_store(interpreter, top[-2], top[-1], top[-3], error) && drop(frame, 3);
    default:
        return call(interpreter, frame, instruction, error);
    }
}

/* ---- Control ---- */

static bool branch(Interpreter *interpreter, Frame *frame, bool when, int target, Error *error) {
    Value test = value_read(interpreter, frame->top[-1]);
    bool truth = interpreter->trace && frame->current->asserts && test.kind == VALUE_TENSOR &&
                 interpreter->hooks->defer_assertion(interpreter->trace, test.tensor);
    if (!truth && !value_truth(interpreter, test, &truth, error)) {
        return false;
    }
    frame->position = truth == when ? target : frame->position;
    return drop(frame, 1);
}

static bool next_turn(Interpreter *interpreter, Frame *frame, int end, Error *error) {
    Value item;
    if (!iterator_next(interpreter, frame->top[-1], &item, error)) {
        return false;
    }
    if (item.kind != VALUE_UNBOUND) {
        return push(frame, item);
    }
    frame->position = end;
    return drop(frame, 1);
}

static bool enter_no_grad(Interpreter *interpreter, Frame *frame, Error *error) {
    ValueKind kind = value_read_kind(interpreter, frame->top[-1]);
    if (kind != VALUE_NO_GRAD) {
        return error_raise(error, "TypeError",
                           "fusec supports 'with' only for torch.no_grad(), not for a '%s'",
                           value_kind_name(kind));
    }
    frame->top[-1] = value_bool(interpreter->builder->grad_enabled);
    interpreter->builder->grad_enabled = false;
    return true;
}

static bool fail_assertion(Interpreter *interpreter, const Frame *frame, int messages,
                           Error *error) {
    Text message = {0};
    if (!messages || value_print(interpreter, frame->top[-1], PRINT_STR, &message, error)) {
        error_raise(error, "AssertionError", "%s", text_string(&message));
    }
    text_free(&message);
    return false;
}

static bool execute_control(Interpreter *interpreter, Frame *frame, Opcode opcode, int operand,
                            Error *error) {
    Value iterator;
    switch (opcode) {
    case OPCODE_JUMP:
        frame->position = operand;
        return true;
    case OPCODE_JUMP_IF_FALSE:
    case OPCODE_JUMP_IF_TRUE:
        return branch(interpreter, frame, opcode == OPCODE_JUMP_IF_TRUE, operand, error);
    case OPCODE_NEXT:
        return next_turn(interpreter, frame, operand, error);
    case OPCODE_ITERATE:
        return iterator_new(interpreter, frame->top[-1], &iterator, error) &&
               replace(frame, 1, &iterator);
    case OPCODE_ENTER:
        return enter_no_grad(interpreter, frame, error);
    case OPCODE_EXIT:
        interpreter->builder->grad_enabled = value_read(interpreter, frame->top[-1]).integer;
        return drop(frame, 1);
    case OPCODE_FAIL:
        return fail_assertion(interpreter, frame, operand, error);
    default:
        frame->returned = true;
        return true;
    }
}

static bool make_function(Interpreter *interpreter, Frame *frame, const Bytecode *instruction) {
    /* Closures are where programs make cycles. */
    if (interpreter->heap.credit == 0) {
        heap_collect(&interpreter->heap);
    }
    build_object(interpreter, frame, VALUE_FUNCTION, instruction->operand);
    frame->top[-1].object->code = instruction->code;
    return true;
}

static bool execute(Interpreter *interpreter, Frame *frame, const Bytecode *instruction,
                    Error *error) {
    Opcode opcode = instruction->opcode;
    int operand = instruction->operand;
    switch (opcode) {
    case OPCODE_CONSTANT:
        return push(frame, value_retain(instruction->constant));
    case OPCODE_MAKE_CELLS:
        return make_cells(interpreter, frame);
    case OPCODE_MAKE_FUNCTION:
        return make_function(interpreter, frame, instruction);
    case OPCODE_POP:
        return drop(frame, 1);
    case OPCODE_COPY:
        return push(frame, value_retain(frame->top[-operand]));
    case OPCODE_SWAP: {
        Value lower = frame->top[-operand];
        frame->top[-operand] = frame->top[-1];
        frame->top[-1] = lower;
        return true;
    }
    case OPCODE_JOIN:
        return true;
    default:
        break;
    }
    if (opcode <= OPCODE_STORE_GLOBAL) {
        return execute_variable(interpreter, frame, opcode, operand, error);
    }
    if (opcode <= OPCODE_FORMAT) {
        return execute_structure(interpreter, frame, instruction, error);
    }
    if (opcode <= OPCODE_CALL_SPREAD) {
        return execute_operator(interpreter, frame, instruction, error);
    }
    return execute_control(interpreter, frame, opcode, operand, error);
}

bool frame_step(Interpreter *interpreter, Frame *frame, Error *error) {
    frame->current = &frame->code->instructions[frame->position++];
    if ((!interpreter->trace || interpreter->hooks->step(interpreter->trace, frame, error)) &&
        execute(interpreter, frame, frame->current, error)) {
        return true;
    }
    ARRAY_PUSH(&interpreter->traceback, code_stack(frame->code, frame->current->place));
    return false;
}

bool frame_run(Interpreter *interpreter, Frame *frame, Error *error) {
    while (!frame->returned) {
        if (!frame_step(interpreter, frame, error)) {
            return false;
        }
    }
    return true;
}
