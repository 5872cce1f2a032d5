#include "compiler/cli/calls.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "compiler/eager/transfer.h"
#include "compiler/lang/print.h"
#include "compiler/lang/tensors.h"
#include "compiler/ops/alias.h"

/* Reading the clock would show in a shorter batch. */
#define SHORTEST_BATCH_SECONDS 1e-4

bool calls_add_input(Calls *calls, const char *name, const StoredTensor *stored, DeviceKind device,
                     bool wants_gradient, Error *error) {
    HostTensor elements;
    if (!host_tensor_from_stored(stored, &elements)) {
        return error_raise(error, "SettingError", "the input %s is %s, a dtype that fusec lacks",
                           name, element_info(stored->type)->name);
    }
    if (wants_gradient && !dtype_is_floating(elements.dtype)) {
        return error_raise(error, "RuntimeError", "input %s is not floating, so it has no gradient",
                           name);
    }
    Tensor *tensor = tensor_from_host(calls->interpreter->context, &elements, device, error);
    if (!tensor) {
        return false;
    }
    tensor->requires_grad = wants_gradient;
    interpreter_set_global(calls->interpreter, name, value_tensor(tensor));
    return true;
}

/* The outputs are borrowed from the result. */
static bool flatten(Calls *calls, Value value, Error *error) {
    if (value.kind == VALUE_TENSOR || value_is_number(value)) {
        ARRAY_PUSH(&calls->outputs, value);
    }
    if (!value_is_sequence(value) && value.kind != VALUE_DICT) {
        return true;
    }
    if (!interpreter_descend(calls->interpreter, error)) {
        return false;
    }
    bool flattened = true;
    for (size_t i = 0; flattened && i < value.object->count; i++) {
        flattened = flatten(calls, value.object->items[i], error);
    }
    interpreter_ascend(calls->interpreter);
    return flattened;
}

/* ---- The backward pass ---- */

static double cotangent_element(uint64_t seed, uint64_t call, uint64_t output, uint64_t element) {
    uint64_t bits = (seed + 1000003 * call + 10007 * output + element + 1) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 31)) * 0xBF58476D1CE4E5B9U;
    return (double)(2 * (int)(bits >> 57) - 127) / 128;
}

static Tensor *make_cotangent(Calls *calls, size_t call, size_t output, const Layout *layout,
                              Error *error) {
    HostTensor stored = {.dtype = layout->dtype, .rank = layout->rank};
    memcpy(stored.sizes, layout->sizes, sizeof stored.sizes);
    int64_t count = host_tensor_count(&stored);
    stored.data = calloc((size_t)count + 1, dtype_size(stored.dtype));
    if (!stored.data) {
        error_raise(error, "MemoryError", "no memory for the cotangent of output %zu", output);
        return NULL;
    }
    for (int64_t i = 0; i < count; i++) {
        Number value = {.real = cotangent_element(calls->seed, call, output, (uint64_t)i)};
        dtype_store(stored.dtype, stored.data, i, value);
    }
    Tensor *tensor = tensor_from_host(calls->interpreter->context, &stored, layout->device, error);
    free(stored.data);
    return tensor;
}

static Tensor *cotangent_of(Calls *calls, size_t index, size_t output, Error *error) {
    CaseCall *call = &calls->calls.items[index];
    while (call->cotangents.count <= output) {
        ARRAY_PUSH(&call->cotangents, NULL);
    }
    Tensor **kept = &call->cotangents.items[output];
    const Layout *layout = &calls->outputs.items[output].tensor->layout;
    if (!*kept || !layout_same_shape(&(*kept)->layout, layout)) {
        tensor_release(*kept);
        *kept = make_cotangent(calls, index, output, layout, error);
    }
    return *kept;
}

static bool find_roots(Calls *calls, size_t index, Error *error) {
    Builder *eager = &calls->interpreter->eager;
    calls->roots.count = calls->cotangents.count = 0;
    for (size_t i = 0; i < calls->outputs.count; i++) {
        Value output = calls->outputs.items[i];
        if (output.kind != VALUE_TENSOR) {
            continue;
        }
        size_t mark = builder_mark(eager);
        alias_refresh(eager, output.tensor);
        builder_release(eager, mark);
        if (output.tensor->requires_grad) {
            Tensor *cotangent = cotangent_of(calls, index, i, error);
            if (!cotangent) {
                return false;
            }
            ARRAY_PUSH(&calls->roots, output);
            ARRAY_PUSH(&calls->cotangents, value_tensor(cotangent));
        }
    }
    return true;
}

/* With no named tensor to ask about, the pass still runs, since backward code is compiled when
 * needed. */
static bool backward_to_leaves(Calls *calls, Error *error) {
    static const char *const keywords[] = {"retain_graph"};
    const Function *backward = function_find(calls->interpreter->table, SCOPE_METHOD, "backward");
    for (size_t i = 0; i < calls->roots.count; i++) {
        Value retain = value_bool(i + 1 < calls->roots.count);
        Invocation invocation = {
            &calls->roots.items[i], &calls->cotangents.items[i], 1, &retain, keywords, 1};
        Value nothing;
        if (!tensor_call(calls->interpreter, backward, &invocation, &nothing, error)) {
            return false;
        }
    }
    return true;
}

/* Gives a tuple with an item for each target, or None if none was asked for.
 */
static bool run_backward(Calls *calls, size_t index, Value *gradients, Error *error) {
    static const char *const keywords[] = {"allow_unused"};
    Interpreter *interpreter = calls->interpreter;
    *gradients = value_none();
    if (!find_roots(calls, index, error)) {
        return false;
    }
    if (calls->roots.count == 0) {
        return true;
    }
    ObjectHeap *heap = &interpreter->heap;
    Value arguments[] = {
        object_of(heap, VALUE_LIST, calls->roots.items, calls->roots.count),
        value_object(object_new(heap, VALUE_LIST, calls->targets.all.count)),
        object_of(heap, VALUE_LIST, calls->cotangents.items, calls->cotangents.count),
        value_bool(true),
    };
    FOR_EACH(target, &calls->targets.all) {
        object_push(arguments[1].object, value_tensor(tensor_retain(target->tensor)));
    }
    Invocation invocation = {NULL, arguments, 3, &arguments[3], keywords, 1};
    const Function *grad = function_find(interpreter->table, SCOPE_TORCH, "autograd.grad");
    bool ran = arguments[1].object->count
                   ? tensor_call(interpreter, grad, &invocation, gradients, error)
                   : backward_to_leaves(calls, error);
    for (int i = 0; i < 3; i++) {
        value_release(arguments[i]);
    }
    return ran;
}

/* ---- Results ---- */

static bool record(Calls *calls, Value gradients, Error *error) {
    Recorder *recorder = calls->recorder;
    bool ok = true;
    for (size_t i = 0; ok && i < calls->outputs.count; i++) {
        ok = recorder_add_output(recorder, i, calls->outputs.items[i], error);
    }
    for (size_t i = 0; ok && gradients.kind != VALUE_NONE && i < calls->targets.all.count; i++) {
        Value gradient = gradients.object->items[i];
        ok = gradient.kind != VALUE_TENSOR ||
             recorder_add_gradient(recorder, calls->targets.all.items[i].name, gradient.tensor,
                                   error);
    }
    return ok && recorder_add_state(recorder, error);
}

/* ---- Running and timing ---- */

static bool read_clock(const Calls *calls, double *seconds, Error *error) {
    Device *gpu = calls->interpreter->context->devices[DEVICE_CUDA];
    bool idle = !gpu || gpu->methods->synchronize(gpu, error);
    *seconds = clock_seconds();
    return idle;
}

/* The caller releases both results, whatever happens. */
static bool run_once(Calls *calls, size_t index, Value *result, Value *gradients, Error *error) {
    *result = *gradients = value_none();
    calls->outputs.count = 0;
    return interpreter_run(calls->interpreter, calls->calls.items[index].code, result, error) &&
           flatten(calls, *result, error) && run_backward(calls, index, gradients, error);
}

bool calls_run(Calls *calls, const char *expression, Text *structure, size_t *output_count,
               Error *error) {
    ProgramText text = {CALL_FILE, expression, strlen(expression), .is_expression = true};
    const Code *code = interpreter_load(calls->interpreter, &text, error);
    if (!code) {
        return false;
    }
    ARRAY_PUSH(&calls->calls, (CaseCall){.code = code});
    if (calls->will_be_timed &&
        !rewind_save(&ARRAY_LAST(&calls->calls).start, calls->interpreter, error)) {
        return false;
    }
    named_tensors_free(&calls->targets);
    state_find_trained(calls->interpreter, &calls->targets);
    if (calls->recorder && !recorder_begin_call(calls->recorder, calls->calls.count - 1, error)) {
        return false;
    }
    Value result;
    Value gradients;
    double start = clock_seconds();
    double end = start;
    bool ran = run_once(calls, calls->calls.count - 1, &result, &gradients, error) &&
               read_clock(calls, &end, error) &&
               value_print(calls->interpreter, result, PRINT_STRUCTURE, structure, error) &&
               (!calls->recorder || record(calls, gradients, error));
    ARRAY_LAST(&calls->calls).first_seconds = end - start;
    *output_count = calls->outputs.count;
    value_release(result);
    value_release(gradients);
    return ran;
}

static bool run_batch(Calls *calls, size_t index, long size, Error *error) {
    bool ran = true;
    for (long i = 0; ran && i < size; i++) {
        Value result;
        Value gradients;
        ran = run_once(calls, index, &result, &gradients, error);
        value_release(result);
        value_release(gradients);
    }
    return ran;
}

static bool time_batch(Calls *calls, size_t index, long size, double *seconds, Error *error) {
    double start = 0;
    double end = 0;
    bool ran =
        rewind_restore(&calls->calls.items[index].start, calls->interpreter->context, error) &&
        read_clock(calls, &start, error) && run_batch(calls, index, size, error) &&
        read_clock(calls, &end, error);
    *seconds = end - start;
    return ran;
}

bool calls_time(Calls *calls, size_t index, double seconds, double *best, Error *error) {
    double deadline = clock_seconds() + seconds;
    *best = INFINITY;
    for (long size = 1; clock_seconds() < deadline || isinf(*best);) {
        double taken = 0;
        if (!time_batch(calls, index, size, &taken, error)) {
            return false;
        }
        /* A call that writes cannot follow itself in a batch. */
        if (taken < SHORTEST_BATCH_SECONDS && !rewind_is_needed(&calls->calls.items[index].start)) {
            size *= 2;
        } else {
            *best = fmin(*best, taken / (double)size);
        }
    }
    return true;
}

bool calls_profile(Calls *calls, size_t index, StepWatcher watcher, Error *error) {
    Context *context = calls->interpreter->context;
    context->step_watcher = watcher;
    bool ran = time_batch(calls, index, 1, &(double){0}, error);
    context->step_watcher = (StepWatcher){0};
    return ran;
}

void calls_free(Calls *calls) {
    FOR_EACH(call, &calls->calls) {
        FOR_EACH(cotangent, &call->cotangents) {
            tensor_release(*cotangent);
        }
        ARRAY_FREE(&call->cotangents);
        rewind_free(&call->start);
    }
    named_tensors_free(&calls->targets);
    ARRAY_FREE(&calls->calls);
    ARRAY_FREE(&calls->outputs);
    ARRAY_FREE(&calls->roots);
    ARRAY_FREE(&calls->cotangents);
}
