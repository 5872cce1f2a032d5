#include "kernels/cpu/catalogue.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/process.h"
#include "kernels/cpu/emit.h"
#include "kernels/cpu/pool.h"
#include "kernels/cpu/prelude.h"
#include "kernels/cpu/target.h"

/* In bytes of source, which is what the C compiler's time follows. */
enum {
    WORTH_A_PROCESS = 3 << 10,
    LARGEST_FILE = 256 << 10,
    NAME_SIZE = 32,
};

typedef struct {
    Pipeline *pipeline;
    Stage *stage;
    size_t function; /* its entry in the catalogue */
} Waiting;

/* One call's work. */
typedef struct {
    Catalogue *catalogue;
    ARRAY(Waiting) waiting;
    ARRAY(size_t) missing; /* entries of functions that are yet to be compiled */
    size_t source_bytes;
} Batch;

static MapEntry *function_entry(const Batch *batch, size_t position) {
    return &batch->catalogue->functions.entries.items[position];
}

/* While its function is missing, an entry's value is the batch. */
static void request_stage(Batch *batch, Pipeline *pipeline, Stage *stage) {
    Text source = {0};
    emit_stage(pipeline, stage, "STAGE", &source);
    MapEntry *entry = map_entry(&batch->catalogue->functions, source.bytes, source.length);
    size_t position = (size_t)(entry - function_entry(batch, 0));
    if (!entry->value) {
        entry->value = batch;
        ARRAY_PUSH(&batch->missing, position);
        batch->source_bytes += source.length;
    }
    ARRAY_PUSH(&batch->waiting, (Waiting){pipeline, stage, position});
    text_free(&source);
}

static Pipeline *request_kernel(Batch *batch, const Kernel *kernel, Error *error) {
    Text key = {0};
    kernel_key(kernel, &key);
    MapEntry *entry = map_entry(&batch->catalogue->pipelines, key.bytes, key.length);
    text_free(&key);
    if (!entry->value && kernel_verify(kernel, error)) {
        entry->value = NEW(Pipeline);
        pipeline_build(entry->value, kernel);
    }
    Pipeline *pipeline = entry->value;
    if (pipeline && !pipeline->requested) {
        pipeline->requested = true;
        FOR_EACH(stage, &pipeline->stages) {
            request_stage(batch, pipeline, stage);
        }
    }
    return pipeline;
}

static size_t file_count(const Batch *batch, size_t jobs) {
    size_t count = batch->source_bytes / WORTH_A_PROCESS;
    if (count > jobs) {
        count = (batch->source_bytes / LARGEST_FILE / jobs + 1) * jobs;
    }
    count = count < batch->missing.count ? count : batch->missing.count;
    return count ? count : 1;
}

static void name_function(size_t number, char *name) {
    snprintf(name, NAME_SIZE, "stage%zu", number);
}

/* Each function goes to the file that is shortest so far. */
static void write_files(const Batch *batch, Text *files, size_t count, size_t *file_of) {
    for (size_t i = 0; i < batch->missing.count; i++) {
        file_of[i] = 0;
        for (size_t file = 1; file < count; file++) {
            file_of[i] = files[file].length < files[file_of[i]].length ? file : file_of[i];
        }
        char name[NAME_SIZE];
        name_function(i, name);
        text_format(&files[file_of[i]], "#define STAGE %s\n%s#undef STAGE\n", name,
                    (const char *)function_entry(batch, batch->missing.items[i])->key);
    }
    for (size_t file = 0; file < count; file++) {
        Text whole = {0};
        prelude_append(files[file].bytes, &whole);
        text_append(&whole, files[file].bytes);
        text_free(&files[file]);
        files[file] = whole;
    }
}

static bool find_functions(Batch *batch, SharedObject **objects, const size_t *file_of,
                           Error *error) {
    for (size_t i = 0; i < batch->missing.count; i++) {
        char name[NAME_SIZE];
        name_function(i, name);
        void *function = shared_object_symbol(objects[file_of[i]], name);
        if (!function) {
            return error_raise(error, "RuntimeError", "the C compiler's output lacks %s", name);
        }
        function_entry(batch, batch->missing.items[i])->value = function;
    }
    return true;
}

static bool build_missing(Batch *batch, Timers *timers, Error *error) {
    Target target;
    if (!target_find(&target, error)) {
        return false;
    }
    TIMED_PHASE(phase, timers, "cc");
    Cache cache = cache_open();
    Toolchain toolchain = {target.compiler, target.flags, &cache, process_usable_cores()};
    size_t count = file_count(batch, (size_t)toolchain.jobs);
    Text *files = NEW_ARRAY(Text, count);
    SharedObject **objects = NEW_ARRAY(SharedObject *, count);
    size_t *file_of = NEW_ARRAY(size_t, batch->missing.count);
    write_files(batch, files, count, file_of);
    bool ok = toolchain_build(&toolchain, files, count, objects, error) &&
              find_functions(batch, objects, file_of, error);
    for (size_t file = 0; file < count; file++) {
        ARRAY_PUSH(&batch->catalogue->objects, objects[file]);
        text_free(&files[file]);
    }
    /* Not `work`, which must not depend on what the cache holds. */
    phase_count(&phase, "source_bytes", (int64_t)batch->source_bytes);
    phase_count(&phase, "functions", (int64_t)batch->missing.count);
    free(file_of);
    free(objects);
    free(files);
    cache_close(&cache);
    return ok;
}

static bool request_kernels(Batch *batch, const Kernel *const *kernels, size_t count,
                            Executable **executables, Timers *timers, Error *error) {
    TIMED_PHASE(phase, timers, "emit");
    for (size_t i = 0; i < count; i++) {
        phase.work += (int64_t)kernels[i]->code.count;
        executables[i] = (Executable *)request_kernel(batch, kernels[i], error);
        if (!executables[i]) {
            return false;
        }
    }
    return true;
}

bool catalogue_compile(Catalogue *catalogue, const Kernel *const *kernels, size_t count,
                       Executable **executables, Timers *timers, Error *error) {
    Batch batch = {.catalogue = catalogue};
    bool ok = request_kernels(&batch, kernels, count, executables, timers, error) &&
              (!batch.missing.count || build_missing(&batch, timers, error));
    FOR_EACH(waiting, &batch.waiting) {
        waiting->stage->function =
            ok ? (StageFunction)function_entry(&batch, waiting->function)->value : NULL;
        waiting->pipeline->requested = ok;
    }
    FOR_EACH(position, &batch.missing) {
        if (!ok) {
            function_entry(&batch, *position)->value = NULL;
        }
    }
    ARRAY_FREE(&batch.waiting);
    ARRAY_FREE(&batch.missing);
    return ok;
}

void catalogue_free(Catalogue *catalogue) {
    FOR_EACH(entry, &catalogue->pipelines.entries) {
        if (entry->value) {
            pipeline_free(entry->value);
            free(entry->value);
        }
    }
    FOR_EACH(object, &catalogue->objects) {
        shared_object_close(*object);
    }
    ARRAY_FREE(&catalogue->objects);
    map_free(&catalogue->pipelines);
    map_free(&catalogue->functions);
}

void catalogue_print(const Kernel *kernel, Text *out) {
    Pipeline pipeline;
    pipeline_build(&pipeline, kernel);
    for (size_t i = 0; i < pipeline.stages.count; i++) {
        char name[NAME_SIZE];
        name_function(i, name);
        emit_stage(&pipeline, &pipeline.stages.items[i], name, out);
    }
    pipeline_free(&pipeline);
}
