#include "compiler/eager/record.h"

#include "base/memory.h"
#include "compiler/ops/view.h"
#include "compiler/tensor/tape.h"

enum {
    /* Derivation.stale has no more bits for inputs. Only cat has more, and it saves nothing. */
    MAX_SAVED_INPUTS = 30,
};

/* A storage, and its version at the time when a value in it was saved. */
typedef struct {
    Storage *storage;
    uint64_t version;
} Watch;

typedef struct {
    const Op *op;
    Attributes attributes;
    int input_count;
    bool freed; /* by a backward pass */

    /* The inputs and then the result. The tensors have no history, which would make a cycle. */
    Watch *watches;
    Tensor *tensors[];
} Record;

static void free_saved_values(Record *record) {
    for (int i = 0; i <= record->input_count; i++) {
        storage_release(record->watches[i].storage);
        storage_release(record->tensors[i]->storage);
        record->watches[i].storage = NULL;
        record->tensors[i]->storage = NULL;
    }
    record->freed = true;
}

static void free_record(void *state) {
    Record *record = state;
    free_saved_values(record);
    for (int i = 0; i <= record->input_count; i++) {
        tensor_release(record->tensors[i]);
    }
    free(record);
}

static bool is_spoiled(const Watch *watch) {
    return !watch->storage || watch->storage->version != watch->version;
}

static uint32_t find_stale(const Record *record) {
    uint32_t stale = is_spoiled(&record->watches[record->input_count]) ? STALE_RESULT : 0;
    for (int i = 0; i < record->input_count && i < MAX_SAVED_INPUTS; i++) {
        stale |= is_spoiled(&record->watches[i]) ? 1U << i : 0;
    }
    return stale;
}

static bool differentiate(void *state, const BackwardCall *call, Error *error) {
    Record *record = state;
    Builder *builder = call->builder;
    size_t mark = builder_mark(builder);
    Derivation derivation = {
        .builder = builder,
        .call = {record->op, record->tensors, record->input_count, &record->attributes},
        .result = record->tensors[record->input_count],
        .gradient = call->output_gradients[0],
        .wanted = call->wanted,
        .gradients = call->input_gradients,
        .stale = find_stale(record),
    };
    record->op->derive(&derivation);
    for (int i = 0; i < record->input_count; i++) {
        tensor_retain(call->input_gradients[i]);
    }
    builder_release(builder, mark);

    if (!builder_take_error(builder, error)) {
        return record->freed ? tape_error_freed(error) : false;
    }
    if (!call->retain) {
        free_saved_values(record);
    }
    return true;
}

static const TapeRule rule = {.backward = differentiate, .free = free_record};

static Watch watch_storage(Storage *storage) {
    return (Watch){storage_retain(storage), storage ? storage->version : 0};
}

void record_call(Builder *builder, const Call *call, Tensor *result) {
    int count = call->input_count + 1;
    Record *record =
        memory_new(1, sizeof(Record) + (size_t)count * (sizeof(Tensor *) + sizeof(Watch)));
    record->op = call->op;
    record->attributes = *call->attributes;
    record->input_count = call->input_count;
    record->watches = (Watch *)(record->tensors + count);

    bool saves = !call->op->saves_nothing && call->op->kind != OP_VIEW;
    for (int i = 0; i < count; i++) {
        const Tensor *tensor = i < call->input_count ? call->inputs[i] : result;
        Storage *storage = saves ? tensor->storage : NULL;
        record->tensors[i] = tensor_on(storage, &tensor->layout);
        record->watches[i] = watch_storage(storage);
    }

    TapeNode *node =
        tape_node_new(builder->context, &rule, record, call->inputs, call->input_count, 1);
    tape_attach(result, node, 0);
    tape_node_release(node);
}

void record_result_stored(const Tensor *result, const Tensor *target) {
    if (!result->producer || result->producer->rule != &rule) {
        return;
    }
    Record *record = result->producer->state;
    Watch *watch = &record->watches[record->input_count];
    if (watch->storage == result->storage) {
        storage_release(watch->storage);
        *watch = watch_storage(target->storage);
    }
}

const Attributes *record_slice(const TapeNode *node) {
    const Record *record = node->state;
    return node->rule == &rule && record->op == &op_slice ? &record->attributes : NULL;
}
