#include "compiler/cli/recorder.h"

#include <string.h>
#include <xxhash.h>

#include "base/memory.h"
#include "compiler/eager/transfer.h"
#include "compiler/lang/call.h"

enum {
    MOST_COMPILED_CALLS = 10000, /* of one function, in one call of the case or at its top level */
};

/* An output, kept to see whether a later call changes it. */
typedef struct {
    const char *moment;
    size_t index;
    const char *data;
    Tensor *tensor;
} Earlier;

struct Recorder {
    Interpreter *interpreter;
    Nudges nudges;
    bool has_started;
    const char *moment; /* "top", or such as "call2" */
    Arena arena;
    StoredTensors stored;
    Map stored_names; /* by a digest, so that equal tensors are stored once */
    json_t *results;
    Map before;         /* the stored name of each piece of state, as it last was */
    Map compiled_calls; /* how many of each function, in this moment */
    ARRAY(Earlier) earlier;

    /* Of the compiled call in progress. */
    size_t ordinal;
    NamedTensors arguments;
    ARRAY(const char *) arguments_before;
};

/* ---- One result ---- */

static const char *store_elements(Recorder *recorder, const HostTensor *elements) {
    struct {
        XXH128_hash_t digest;
        int64_t dtype, rank, sizes[MAX_RANK];
    } key = {.dtype = elements->dtype, .rank = elements->rank};
    size_t bytes = 0;
    host_tensor_bytes(elements, &bytes);
    key.digest = XXH3_128bits(elements->data, bytes);
    memcpy(key.sizes, elements->sizes, (size_t)elements->rank * sizeof *key.sizes);

    MapEntry *entry = map_entry(&recorder->stored_names, &key, sizeof key);
    if (!entry->value) {
        entry->value = arena_format(&recorder->arena, "%zu", recorder->stored.count);
        StoredTensor stored = host_tensor_as_stored(elements, entry->value);
        stored.data = arena_copy(&recorder->arena, elements->data, bytes);
        ARRAY_PUSH(&recorder->stored, stored);
    }
    return entry->value;
}

/* Returns the name that its present values are stored under, or NULL. */
static const char *store(Recorder *recorder, const Tensor *tensor, Error *error) {
    Arena scratch = {0};
    HostTensor elements;
    bool is_read =
        tensor_to_host(recorder->interpreter->context, tensor, &scratch, &elements, error);
    const char *name = is_read ? store_elements(recorder, &elements) : NULL;
    arena_release(&scratch);
    return name;
}

/* Returns the result's facts, for the caller to add to. */
static json_t *add(Recorder *recorder, const char *moment, const char *name, const char *data,
                   const char *before) {
    json_t *facts = json_pack("{s:o, s:s, s:s*}", "name", json_sprintf("%s.%s", moment, name),
                              "data", data, "before", before);
    json_array_append_new(recorder->results, facts);
    return facts;
}

static void add_layout(json_t *facts, const Tensor *tensor) {
    json_t *strides = json_array();
    for (int axis = 0; axis < tensor->layout.rank; axis++) {
        json_array_append_new(strides, json_integer(tensor->layout.strides[axis]));
    }
    uintptr_t address = (uintptr_t)tensor->storage->data +
                        (uintptr_t)tensor->layout.offset * dtype_size(tensor->layout.dtype);
    json_object_set_new(facts, "strides", strides);
    json_object_set_new(facts, "address", json_integer((json_int_t)address));
}

/* ---- State ---- */

static bool nudge_storage(Recorder *recorder, const Tensor *owner, Error *error) {
    Context *context = recorder->interpreter->context;
    int64_t count = (int64_t)(owner->storage->bytes / dtype_size(owner->layout.dtype));
    Layout layout = layout_contiguous(owner->layout.dtype, owner->layout.device, 1, &count);
    Tensor *whole = tensor_on(owner->storage, &layout);
    Tensor *moved = NULL;
    Arena scratch = {0};
    HostTensor elements;
    if (tensor_to_host(context, whole, &scratch, &elements, error)) {
        StoredTensor stored = host_tensor_as_stored(&elements, "");
        nudge_tensor(&stored, recorder->nudges);
        moved = tensor_from_host(context, &elements, layout.device, error);
    }
    bool ok = moved && eager_copy(context, whole, moved, error);
    tensor_release(moved);
    tensor_release(whole);
    arena_release(&scratch);
    return ok;
}

/* Nudges at the last point where every run of the case has the same values. */
static bool start(Recorder *recorder, Error *error) {
    NamedTensors state = {0};
    Map done = {0};
    bool ok = true;
    recorder->has_started = true;
    state_find(recorder->interpreter, &state);
    FOR_EACH(argument, &recorder->arguments.all) {
        state_find_in(value_tensor(argument->tensor), argument->name, &state);
    }
    for (size_t i = 0; ok && recorder->nudges.count && i < state.all.count; i++) {
        const Tensor *tensor = state.all.items[i].tensor;
        ok = map_get_pointer(&done, tensor->storage) || nudge_storage(recorder, tensor, error);
        map_put_pointer(&done, tensor->storage, &done);
    }
    map_free(&done);
    named_tensors_free(&state);
    return ok;
}

/* Unless it `is_judged`, the state is only noted, as what later changes start from. */
static bool record_state(Recorder *recorder, bool is_judged, Error *error) {
    NamedTensors state = {0};
    state_find(recorder->interpreter, &state);
    const char *data = "";
    for (size_t i = 0; data && i < state.all.count; i++) {
        const NamedTensor *named = &state.all.items[i];
        data = store(recorder, named->tensor, error);
        if (data && is_judged) {
            const char *name = arena_format(&state.arena, "input.%s", named->name);
            const char *before = map_get_string(&recorder->before, named->name);
            add_layout(add(recorder, recorder->moment, name, data, before), named->tensor);
        }
        map_put_string(&recorder->before, named->name, (void *)data);
    }
    named_tensors_free(&state);
    return data != NULL;
}

/* ---- Calls of compiled functions ---- */

static size_t count_call(Recorder *recorder, const Code *code) {
    MapEntry *entry = map_entry(&recorder->compiled_calls, code->name, strlen(code->name));
    entry->value = entry->value ? entry->value : ARENA_NEW(&recorder->arena, size_t);
    return ++*(size_t *)entry->value;
}

static void forget_arguments(Recorder *recorder) {
    named_tensors_free(&recorder->arguments);
    recorder->arguments_before.count = 0;
}

static bool before_compiled_call(Recorder *recorder, const Invocation *invocation, Error *error) {
    NamedTensors *arguments = &recorder->arguments;
    forget_arguments(recorder);
    for (size_t i = 0; i < invocation->count; i++) {
        state_find_in(invocation->values[i], arena_format(&arguments->arena, "arg%zu", i),
                      arguments);
    }
    for (size_t i = 0; i < invocation->keyword_count; i++) {
        state_find_in(invocation->keyword_values[i], invocation->keywords[i], arguments);
    }
    bool ok =
        recorder->has_started || (start(recorder, error) && record_state(recorder, false, error));
    for (size_t i = 0; ok && i < arguments->all.count; i++) {
        const char *data = store(recorder, arguments->all.items[i].tensor, error);
        ARRAY_PUSH(&recorder->arguments_before, data);
        ok = data != NULL;
    }
    return ok;
}

/* `before` is optional, and has a stored name for each tensor. */
static bool add_compiled(Recorder *recorder, const Code *code, NamedTensors *tensors,
                         const char *const *before, Error *error) {
    for (size_t i = 0; i < tensors->all.count; i++) {
        const NamedTensor *named = &tensors->all.items[i];
        const char *data = store(recorder, named->tensor, error);
        if (!data) {
            return false;
        }
        const char *name = arena_format(&tensors->arena, "compiled.%s#%zu.%s", code->name,
                                        recorder->ordinal, named->name);
        json_t *facts = add(recorder, recorder->moment, name, data, before ? before[i] : NULL);
        json_object_set_new(facts, "optional", json_true());
        add_layout(facts, named->tensor);
    }
    return true;
}

static bool after_compiled_call(Recorder *recorder, const Code *code, Value result, Error *error) {
    NamedTensors results = {0};
    state_find_in(result, "result", &results);
    bool ok =
        add_compiled(recorder, code, &results, NULL, error) &&
        add_compiled(recorder, code, &recorder->arguments, recorder->arguments_before.items, error);
    named_tensors_free(&results);
    forget_arguments(recorder);
    return ok;
}

static bool witness(void *listener, const Code *code, const Invocation *invocation,
                    const Value *result, Error *error) {
    Recorder *recorder = listener;
    recorder->ordinal = result ? recorder->ordinal : count_call(recorder, code);
    if (recorder->ordinal > MOST_COMPILED_CALLS) {
        return true;
    }
    return result ? after_compiled_call(recorder, code, *result, error)
                  : before_compiled_call(recorder, invocation, error);
}

/* ---- The course of a request ---- */

Recorder *recorder_new(Interpreter *interpreter, Nudges nudges) {
    Recorder *recorder = NEW(Recorder);
    *recorder = (Recorder){
        .interpreter = interpreter, .nudges = nudges, .moment = "top", .results = json_array()};
    interpreter->witness = (Witness){recorder, witness};
    return recorder;
}

bool recorder_end_top_level(Recorder *recorder, Error *error) {
    return recorder->has_started ? record_state(recorder, true, error) : start(recorder, error);
}

bool recorder_begin_call(Recorder *recorder, size_t index, Error *error) {
    recorder->moment = arena_format(&recorder->arena, "call%zu", index);
    map_free(&recorder->compiled_calls);
    return index > 0 || record_state(recorder, false, error);
}

static const char *store_number(Recorder *recorder, Value value) {
    Number room;
    HostTensor elements = {.dtype = value.kind == VALUE_BOOL  ? DTYPE_BOOL
                                    : value.kind == VALUE_INT ? DTYPE_INT64
                                                              : DTYPE_FLOAT64,
                           .data = &room};
    dtype_store(elements.dtype, &room, 0, value_scalar(value).value);
    return store_elements(recorder, &elements);
}

bool recorder_add_output(Recorder *recorder, size_t index, Value output, Error *error) {
    bool is_tensor = output.kind == VALUE_TENSOR;
    const char *data =
        is_tensor ? store(recorder, output.tensor, error) : store_number(recorder, output);
    if (!data) {
        return false;
    }
    const char *name = arena_format(&recorder->arena, "out%zu", index);
    json_t *facts = add(recorder, recorder->moment, name, data, NULL);
    if (is_tensor) {
        add_layout(facts, output.tensor);
    }
    /* Holding an output on the GPU would change when its graph may be replayed. */
    if (is_tensor && output.tensor->layout.device == DEVICE_CPU) {
        Tensor *alias = tensor_on(output.tensor->storage, &output.tensor->layout);
        ARRAY_PUSH(&recorder->earlier, (Earlier){recorder->moment, index, data, alias});
    }
    return true;
}

bool recorder_add_gradient(Recorder *recorder, const char *name, Tensor *gradient, Error *error) {
    const char *data = store(recorder, gradient, error);
    return data && add(recorder, recorder->moment, arena_format(&recorder->arena, "grad.%s", name),
                       data, NULL);
}

bool recorder_add_state(Recorder *recorder, Error *error) {
    return record_state(recorder, true, error);
}

bool recorder_end(Recorder *recorder, Error *error) {
    recorder->interpreter->witness.tell = NULL;
    FOR_EACH(earlier, &recorder->earlier) {
        if (earlier->moment == recorder->moment) {
            break;
        }
        const char *data = store(recorder, earlier->tensor, error);
        if (!data) {
            return false;
        }
        const char *name = arena_format(&recorder->arena, "later.out%zu", earlier->index);
        add(recorder, earlier->moment, name, data, earlier->data);
    }
    return true;
}

bool recorder_write(const Recorder *recorder, const char *path, Error *error) {
    char *listing = json_dumps(recorder->results, JSON_COMPACT);
    json_t *metadata = json_pack("{s:s}", "results", listing);
    bool ok = metadata ? tensor_file_write_described(path, &recorder->stored, metadata, error)
                       : error_set(error, "cannot list the results");
    json_decref(metadata);
    free(listing);
    return ok;
}

void recorder_free(Recorder *recorder) {
    if (!recorder) {
        return;
    }
    recorder->interpreter->witness = (Witness){0};
    FOR_EACH(earlier, &recorder->earlier) {
        tensor_release(earlier->tensor);
    }
    forget_arguments(recorder);
    ARRAY_FREE(&recorder->arguments_before);
    ARRAY_FREE(&recorder->earlier);
    ARRAY_FREE(&recorder->stored);
    map_free(&recorder->stored_names);
    map_free(&recorder->before);
    map_free(&recorder->compiled_calls);
    json_decref(recorder->results);
    arena_release(&recorder->arena);
    free(recorder);
}
