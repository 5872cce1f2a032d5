/* Finds what a trace changed, and writes the journal that makes the same changes for real. */
#include "compiler/capture/tracing.h"

typedef struct {
    Tracing *trace;
    Journal *journal;
    Map known;                        /* tensors and objects, to their parts */
    ARRAY(const Object *) unfinished; /* new objects whose members are still to be listed */
    size_t next_member;
} Scribe;

static JournalPart part_from_source(Tracing *trace, Source *source) {
    if (source->path == NO_PATH) {
        source_guard(trace, source, GUARD_BOUND, value_bool(true))->stack = NULL;
    }
    return (JournalPart){PART_PATH, .index = source->path};
}

static size_t part_for(Scribe *scribe, Value value);

/* Its items become earlier parts. None of them is a template. */
static JournalPart part_from_template(Scribe *scribe, const Object *template) {
    Journal *journal = scribe->journal;
    JournalPart part = {PART_TEMPLATE, .index = journal->fields.count, .count = template->count};
    for (size_t i = 0; i < template->count; i++) {
        size_t field = part_for(scribe, template->items[i]);
        ARRAY_PUSH(&journal->fields, field);
    }
    return part;
}

static JournalPart describe(Scribe *scribe, Value value) {
    Tracing *trace = scribe->trace;
    if (value.kind == VALUE_LAZY) {
        return part_from_source(trace, value.source);
    }
    if (value.kind == VALUE_TENSOR) {
        Source *input = map_get_pointer(&trace->by_stand_in, value.tensor);
        if (input) {
            return part_from_source(trace, input);
        }
        ARRAY_PUSH(&trace->outputs, tensor_retain(value.tensor));
        return (JournalPart){PART_OUTPUT, .index = trace->outputs.count - 1};
    }
    if (!value_is_object(value)) {
        return (JournalPart){value.expression ? PART_SYMBOLIC : PART_CONSTANT,
                             .value = entry_keep(trace->entry, value)};
    }
    const Object *object = value.object;
    if (object->source) {
        return part_from_source(trace, object->source);
    }
    if (value.kind == VALUE_TEMPLATE) {
        return part_from_template(scribe, object);
    }
    ARRAY_PUSH(&scribe->unfinished, object);
    scribe->next_member += object->count;
    return (JournalPart){PART_OBJECT,
                         value_of_kind(value.kind),
                         scribe->next_member - object->count,
                         object->count,
                         object->code,
                         object->variant};
}

/* A tensor or object is one part however often it appears, so it keeps its identity. */
static size_t part_for(Scribe *scribe, Value value) {
    bool has_identity = value.kind == VALUE_TENSOR || value_is_object(value);
    const size_t *known = has_identity ? map_get_pointer(&scribe->known, value.object) : NULL;
    if (known) {
        return *known;
    }
    JournalPart part = describe(scribe, value);
    size_t index = scribe->journal->parts.count;
    ARRAY_PUSH(&scribe->journal->parts, part);
    if (has_identity) {
        map_put_pointer(&scribe->known, value.object,
                        arena_copy(&scribe->trace->arena, &index, sizeof index));
    }
    scribe->trace->phase->work++;
    return index;
}

static void list_members(Scribe *scribe) {
    for (size_t i = 0; i < scribe->unfinished.count; i++) {
        const Object *object = scribe->unfinished.items[i];
        for (size_t item = 0; item < object->count; item++) {
            size_t member = part_for(scribe, object->items[item]);
            ARRAY_PUSH(&scribe->journal->members, member);
        }
    }
}

/* Whether the place still holds what it started with. Nothing is ever set to unbound. */
static bool is_unchanged(Value value, PathKind kind, const Source *parent, size_t index) {
    return value.kind == VALUE_UNBOUND ||
           (value.kind == VALUE_LAZY && value.source->kind == kind &&
            value.source->parent == parent && value.source->index == index);
}

static void add_write(Scribe *scribe, WriteKind kind, const Value *target, size_t index,
                      Value value) {
    Write write = {kind, target ? part_for(scribe, *target) : 0, index, part_for(scribe, value)};
    ARRAY_PUSH(&scribe->journal->writes, write);
}

/* A variable that is never read again is left out, so that the graph need not produce it. */
static void record_frame(Scribe *scribe, const Frame *frame) {
    const Code *code = frame->code;
    for (int slot = frame->returned ? code->slot_count : 0; frame->slots + slot < frame->top;
         slot++) {
        Value value = frame->slots[slot];
        if (!is_unchanged(value, PATH_SLOT, NULL, (size_t)slot) &&
            (slot >= code->slot_count || code_slot_is_live(code, slot, frame->position))) {
            add_write(scribe, WRITE_SLOT, NULL, (size_t)slot, value);
        }
    }
    scribe->journal->position = frame->position;
    scribe->journal->height = (size_t)(frame->top - frame->slots);
}

static void record_object(Scribe *scribe, const Source *source) {
    Value shadow = value_object(source->shadow);
    size_t old_count = source->opened ? source->real.object->count : 0;
    for (size_t i = 0; i < shadow.object->count; i++) {
        Value item = shadow.object->items[i];
        bool is_key = shadow.kind == VALUE_DICT && i % 2 == 0;
        if (i >= old_count) {
            add_write(scribe, WRITE_APPEND, &shadow, 0, item);
        } else if (!is_key && !is_unchanged(item, PATH_ITEM, source, i)) {
            add_write(scribe, WRITE_ITEM, &shadow, i, item);
        }
    }
}

void tracing_write_journal(Tracing *trace) {
    Scribe scribe = {.trace = trace, .journal = &trace->entry->journal};
    record_frame(&scribe, &trace->frame);
    for (size_t i = 0; i < trace->interpreter->globals.count; i++) {
        if (!is_unchanged(trace->globals[i], PATH_GLOBAL, NULL, i)) {
            add_write(&scribe, WRITE_GLOBAL, NULL, i, trace->globals[i]);
        }
    }
    FOR_EACH(object, &trace->objects) {
        record_object(&scribe, *object);
    }
    FOR_EACH(source, &trace->sources) {
        if (!is_unchanged((*source)->gradient, PATH_GRADIENT, *source, 0)) {
            add_write(&scribe, WRITE_GRADIENT, &(*source)->traced, 0, (*source)->gradient);
        }
    }
    list_members(&scribe);
    scribe.journal->grad_enabled = trace->interpreter->builder->grad_enabled;
    scribe.journal->default_device = trace->interpreter->builder->default_device;
    map_free(&scribe.known);
    ARRAY_FREE(&scribe.unfinished);
}
