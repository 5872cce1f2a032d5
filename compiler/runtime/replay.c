#include "compiler/runtime/replay.h"

#include <string.h>

#include "base/memory.h"
#include "compiler/runtime/variables.h"

enum {
    FEW_SIZE_SETS = 8,
    MOST_SIZE_SETS = 64,
};

typedef struct {
    void *address; /* where the recording expects it; NULL if there is nothing to read */
    Storage *copy; /* what lies at that address, if the input moves */
} Port;

typedef struct {
    size_t buffer;
    Memory memory;
} Outlet;

/* The graph for one set of sizes. */
typedef struct {
    Recording *recording;
    Port *ports; /* for each input */
    ARRAY(Outlet) outlets;
    Storage *table;
    Number *table_contents; /* NULL until it has been sent */
} Take;

struct Replayer {
    const Plan *plan;
    const char *id;
    const char *direction;
    Variables variables;
    Device *device;
    Map takes;   /* by variables_key */
    bool *moves; /* for each input */

    /* Scratch space. */
    Text key;
    Number *table;
};

/* One run. */
typedef struct {
    Replayer *replayer;
    Routine *routine;
    Context *context;
    const Number *slots;
    Take *take;
} Replay;

Replayer *replayer_new(const Plan *plan, const char *id, const char *direction) {
    Replayer *replayer = NEW(Replayer);
    *replayer = (Replayer){plan, id, direction, variables_find(plan),
                           .moves = NEW_ARRAY(bool, plan->input_count)};
    replayer->table = NEW_ARRAY(Number, replayer->variables.cell_count);
    return replayer;
}

static void take_clear(const Replayer *replayer, Take *take) {
    if (take->recording) {
        replayer->device->methods->free_recording(replayer->device, take->recording);
    }
    for (size_t i = 0; take->ports && i < replayer->plan->input_count; i++) {
        storage_release(take->ports[i].copy);
    }
    FOR_EACH(outlet, &take->outlets) {
        storage_release(outlet->memory.storage);
    }
    ARRAY_FREE(&take->outlets);
    storage_release(take->table);
    free(take->table_contents);
    free(take->ports);
    *take = (Take){0};
}

void replayer_free(Replayer *replayer) {
    if (!replayer) {
        return;
    }
    FOR_EACH(entry, &replayer->takes.entries) {
        take_clear(replayer, entry->value);
        free(entry->value);
    }
    map_free(&replayer->takes);
    variables_free(&replayer->variables);
    text_free(&replayer->key);
    free(replayer->moves);
    free(replayer->table);
    free(replayer);
}

static void report(const Replay *replay, LogTopic topic, const char *what) {
    Log *log = replay->context->log;
    if (log_shows(log, topic)) {
        const char *outer_id = log_set_compile_id(log, replay->replayer->id);
        log_record(log, topic, NULL, "%s: %s", replay->replayer->direction, what);
        log_set_compile_id(log, outer_id);
    }
}

static void *input_address(const Replay *replay, size_t input) {
    Memory memory = replay->routine->buffers[input];
    if (!memory.storage || !memory.storage->bytes) {
        return NULL;
    }
    DType dtype = replay->routine->plan->buffers.items[input].layout->dtype;
    return (char *)memory.storage->data + memory.offset * dtype_size(dtype);
}

static bool ports_fit(const Replay *replay) {
    bool fit = true;
    for (size_t i = 0; i < replay->routine->plan->input_count; i++) {
        const Port *port = &replay->take->ports[i];
        if (!port->copy && port->address != input_address(replay, i)) {
            replay->replayer->moves[i] = true;
            fit = false;
        }
    }
    return fit;
}

/* An input that moves is replaced, among the routine's buffers, by the recording's copy of it. */
static bool open_ports(const Replay *replay, Error *error) {
    const Plan *plan = replay->routine->plan;
    for (size_t i = 0; i < plan->input_count; i++) {
        Port *port = &replay->take->ports[i];
        *port = (Port){.address = input_address(replay, i)};
        if (port->address && replay->replayer->moves[i]) {
            Layout layout;
            layout_evaluate(plan->buffers.items[i].layout, replay->slots, &layout);
            port->copy = storage_for(replay->context, &layout, error);
            if (!port->copy) {
                return false;
            }
            port->address = port->copy->data;
            replay->routine->buffers[i] = (Memory){port->copy, 0};
        }
    }
    return true;
}

/* The outputs stay with the take, and every other block that the steps used with its recording. */
static bool record_steps(const Replay *replay, Error *error) {
    const Plan *plan = replay->routine->plan;
    Take *take = replay->take;
    const Number **cells = NEW_ARRAY(const Number *, plan->steps.count);
    const Number *next = take->table->data;
    FOR_EACH(reader, &replay->replayer->variables.readers) {
        cells[*reader - plan->steps.items] = next;
        next += variables_step_cells(plan, *reader);
    }
    Device *device = replay->replayer->device;
    device->methods->begin_recording(device);
    bool ok = routine_execute(replay->routine, replay->context, replay->slots, cells, error);
    for (size_t buffer = plan->input_count; buffer < plan->buffers.count; buffer++) {
        Memory *memory = &replay->routine->buffers[buffer];
        if (memory->storage) {
            ARRAY_PUSH(&take->outlets, (Outlet){buffer, *memory});
            memory->storage = NULL;
        }
    }
    Error later;
    take->recording = device->methods->end_recording(device, ok ? error : &later);
    free(cells);
    return ok && take->recording;
}

static bool record(const Replay *replay, Error *error) {
    Replayer *replayer = replay->replayer;
    Take *take = replay->take;
    size_t count = replayer->plan->input_count;
    Memory *inputs =
        memcpy(NEW_ARRAY(Memory, count), replay->routine->buffers, count * sizeof *inputs);
    take_clear(replayer, take);
    take->ports = NEW_ARRAY(Port, count);
    take->table =
        storage_new(replayer->device, replayer->variables.cell_count * sizeof(Number), error);
    bool ok = take->table && open_ports(replay, error) && record_steps(replay, error);
    memcpy(replay->routine->buffers, inputs, count * sizeof *inputs);
    free(inputs);
    if (!ok) {
        take_clear(replayer, take);
    }
    return ok;
}

static bool send_table(const Replay *replay, Error *error) {
    Replayer *replayer = replay->replayer;
    Take *take = replay->take;
    size_t bytes = take->table->bytes;
    variables_fill_table(&replayer->variables, replayer->plan, replay->slots, replayer->table);
    if (!bytes || (take->table_contents && !memcmp(take->table_contents, replayer->table, bytes))) {
        return true;
    }
    Device *device = replayer->device;
    if (!device->methods->upload(device, take->table->data, replayer->table, bytes, error)) {
        return false;
    }
    take->table_contents = memory_resize(take->table_contents, bytes, 1);
    memcpy(take->table_contents, replayer->table, bytes);
    return true;
}

static bool copy_inputs(const Replay *replay, bool back, Error *error) {
    Device *device = replay->replayer->device;
    bool ok = true;
    for (size_t i = 0; ok && i < replay->routine->plan->input_count; i++) {
        const Storage *copy = replay->take->ports[i].copy;
        if (copy && (!back || replay->replayer->variables.written[i])) {
            void *input = input_address(replay, i);
            ok = device->methods->copy(device, back ? input : copy->data, back ? copy->data : input,
                                       copy->bytes, error);
        }
    }
    return ok;
}

static bool copy_outputs(const Replay *replay, Error *error) {
    Device *device = replay->replayer->device;
    FOR_EACH(outlet, &replay->take->outlets) {
        const Storage *fixed = outlet->memory.storage;
        Storage *fresh = storage_new(device, fixed->bytes, error);
        replay->routine->buffers[outlet->buffer] = (Memory){fresh, outlet->memory.offset};
        if (!fresh ||
            !device->methods->copy(device, fresh->data, fixed->data, fixed->bytes, error)) {
            routine_finish(replay->routine);
            return false;
        }
    }
    return true;
}

static bool run_recorded(const Replay *replay, Error *error) {
    Take *take = replay->take;
    Device *device = replay->replayer->device;
    if (!take->recording || !ports_fit(replay)) {
        /* What moves depends on the allocator, so it stays out of the log that goldens hold. */
        report(replay, take->recording ? LOG_CODEGEN_DEBUG : LOG_CUDAGRAPHS,
               take->recording ? "recording again, to copy the inputs that move" : "recording");
        if (!record(replay, error)) {
            return false;
        }
    }
    report(replay, LOG_CUDAGRAPHS, "replaying");
    return send_table(replay, error) && copy_inputs(replay, false, error) &&
           device->methods->replay(device, take->recording, error) &&
           copy_inputs(replay, true, error) && copy_outputs(replay, error);
}

static bool run_plainly(const Replay *replay, Error *error) {
    Replayer *replayer = replay->replayer;
    size_t count = replayer->takes.entries.count;
    if (count < MOST_SIZE_SETS) {
        map_entry(&replayer->takes, text_string(&replayer->key), replayer->key.length)->value =
            NEW(Take);
    }
    if (count == FEW_SIZE_SETS) {
        report(replay, LOG_CODEGEN_WARNING,
               "more than 8 sets of sizes, each with a CUDA graph and memory of its own; pad the "
               "inputs to fewer sizes. Those after the 64th are not recorded");
    }
    report(replay, LOG_CUDAGRAPHS,
           count < MOST_SIZE_SETS ? "warming up" : "not recorded: too many sets of sizes");
    return routine_execute(replay->routine, replay->context, replay->slots, NULL, error);
}

bool replayer_run(Replayer *replayer, Routine *routine, Context *context, const Number *slots,
                  Error *error) {
    replayer->device = context_device(context, DEVICE_CUDA, error);
    if (!replayer->device) {
        return false;
    }
    text_truncate(&replayer->key, 0);
    variables_key(&replayer->variables, slots, &replayer->key);
    Take *take = map_get(&replayer->takes, text_string(&replayer->key), replayer->key.length);
    Replay replay = {replayer, routine, context, slots, take};
    if (!(take ? run_recorded(&replay, error) : run_plainly(&replay, error))) {
        return false;
    }
    FOR_EACH(output, &routine->plan->outputs) {
        if (output->buffer >= (int)routine->plan->input_count) {
            routine->buffers[output->buffer].storage->is_from_replay = true;
        }
    }
    return true;
}
