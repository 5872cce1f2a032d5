#include "compiler/capture/journal.h"

#include "base/memory.h"
#include "compiler/lang/access.h"
#include "compiler/lang/print.h"
#include "compiler/lang/tensors.h"

static Value fill_template(const Journal *journal, const JournalPart *part) {
    Value *items = NEW_ARRAY(Value, part->count);
    for (size_t i = 0; i < part->count; i++) {
        items[i] = journal->made.items[journal->fields.items[part->index + i]];
    }
    Value string = template_fill(items, part->count);
    free(items);
    return string;
}

static bool make_part(const Journal *journal, Interpreter *interpreter, const JournalPart *part,
                      const Guards *guards, Tensor *const *outputs, Value *made, Error *error) {
    switch (part->kind) {
    case PART_CONSTANT:
        *made = value_retain(part->value);
        break;
    case PART_PATH:
        *made = value_retain(guards->values.items[part->index]);
        break;
    case PART_OUTPUT:
        if (outputs[part->index]->is_number) {
            return tensor_to_number(interpreter, "item", value_tensor(outputs[part->index]), made,
                                    error);
        }
        *made = value_tensor(tensor_retain(outputs[part->index]));
        break;
    case PART_SYMBOLIC:
        *made = value_from_scalar(scalar_evaluate(value_scalar(part->value), guards->slots.items));
        break;
    case PART_OBJECT:
        *made = value_object(object_new(&interpreter->heap, part->value.kind, part->count));
        made->object->code = part->code;
        made->object->variant = part->variant;
        break;
    case PART_TEMPLATE:
        *made = fill_template(journal, part);
        break;
    }
    return true;
}

/* Objects are filled once all of them exist, as they may hold each other. */
static void fill_objects(const Journal *journal) {
    const Value *made = journal->made.items;
    for (size_t i = 0; i < journal->parts.count; i++) {
        const JournalPart *part = &journal->parts.items[i];
        for (size_t item = 0; part->kind == PART_OBJECT && item < part->count; item++) {
            object_push(made[i].object,
                        value_retain(made[journal->members.items[part->index + item]]));
        }
    }
}

static bool apply(const Write *write, const Value *made, Interpreter *interpreter, Frame *frame,
                  Error *error) {
    Value value = made[write->value];
    switch (write->kind) {
    case WRITE_SLOT:
        value_store(&frame->slots[write->index], value_retain(value));
        return true;
    case WRITE_GLOBAL:
        value_store(&interpreter->globals.items[write->index], value_retain(value));
        return true;
    case WRITE_ITEM:
        value_store(&made[write->target].object->items[write->index], value_retain(value));
        return true;
    case WRITE_APPEND:
        return list_append(interpreter, made[write->target], value, error);
    default:
        return attribute_store(interpreter, made[write->target], "grad", value, error);
    }
}

static void resize_stack(Frame *frame, size_t height) {
    while (frame->top < frame->slots + height) {
        *frame->top++ = value_of_kind(VALUE_UNBOUND);
    }
    while (frame->top > frame->slots + height) {
        value_release(*--frame->top);
    }
}

bool journal_replay(Journal *journal, Interpreter *interpreter, Frame *frame, const Guards *guards,
                    Tensor *const *outputs, Error *error) {
    ARRAY_RESERVE(&journal->made, journal->parts.count);
    Value *made = journal->made.items;
    size_t count = 0;
    while (count < journal->parts.count &&
           make_part(journal, interpreter, &journal->parts.items[count], guards, outputs,
                     &made[count], error)) {
        count++;
    }
    bool replayed = count == journal->parts.count;
    if (replayed) {
        fill_objects(journal);
        resize_stack(frame, journal->height);
        frame->position = journal->position;
        interpreter->eager.grad_enabled = journal->grad_enabled;
        interpreter->eager.default_device = journal->default_device;
    }
    for (size_t i = 0; replayed && i < journal->writes.count; i++) {
        replayed = apply(&journal->writes.items[i], made, interpreter, frame, error);
    }
    while (count) {
        value_release(made[--count]);
    }
    return replayed;
}

void journal_free(Journal *journal) {
    ARRAY_FREE(&journal->parts);
    ARRAY_FREE(&journal->members);
    ARRAY_FREE(&journal->fields);
    ARRAY_FREE(&journal->writes);
    ARRAY_FREE(&journal->made);
}
