#include "compiler/api/compiled.h"

#include "base/memory.h"
#include "compiler/api/building.h"

typedef struct {
    FusecGraph *graph;
    const FusecCompileOptions *options;
    FusecProgram *result;
    Log *log;
    Timers *timers;
    bool lost_an_event;
} Compiling;

/* ---- The log ---- */

static void forward_event(void *listener, json_t *event) {
    Compiling *compiling = listener;
    const FusecCompileOptions *options = compiling->options;
    const char *kind = json_string_value(json_object_get(event, "event"));
    bool is_record = kind && string_equal(kind, "log");
    char *json = !is_record && options->on_event ? json_dumps(event, JSON_COMPACT) : NULL;
    const char *record = json_string_value(json_object_get(event, "text"));
    compiling->lost_an_event |= !is_record && options->on_event && !json;

    locale_t inside = boundary_step_out();
    if (json) {
        options->on_event(options->user, json);
    } else if (record && options->on_log) {
        options->on_log(options->user, record);
    }
    boundary_step_in(inside);
    free(json);
}

static bool continue_trace(Compiling *compiling, Error *error) {
    const char *path = compiling->options->trace;
    FusecContext *context = compiling->graph->tenant->landlord;
    return !path || timers_trace_on(compiling->timers, path, context->created,
                                    atomic_exchange(&context->has_traced, true), error);
}

static bool open_log(Compiling *compiling, Context *context, Error *error) {
    const FusecCompileOptions *options = compiling->options;
    bool listens = options->on_log || options->on_event;
    compiling->log =
        log_new(options->on_log ? NULL : stderr, listens ? forward_event : NULL, compiling);
    compiling->timers = timers_new(compiling->log);
    log_set_compile_id(compiling->log, options->id);
    context_reset(context, compiling->log, compiling->timers);
    context->verify_graphs = options->verify;
    return continue_trace(compiling, error) &&
           log_configure(compiling->log, options->logs, error) &&
           log_configure_dumps(compiling->log, options->dumps, pass_names, error) &&
           program_configure_disabled(context, options->disable, error);
}

/* ---- What a run needs ---- */

static bool plan_uses_cuda(const Plan *plan) {
    FOR_EACH(buffer, &plan->buffers) {
        if (buffer->layout->device == DEVICE_CUDA) {
            return true;
        }
    }
    return false;
}

static void locate_tensors(FusecProgram *result) {
    const Program *program = result->program;
    const Trace *trace = &program->trace;
    result->is_written = ARENA_ARRAY(&result->arena, bool, result->interface.inputs.count);
    FOR_EACH(write, &trace->writes) {
        result->is_written[write->input] = true;
    }
    result->outputs = ARENA_ARRAY(&result->arena, PlanTensor, result->interface.output_count);
    if (!program->parts.count) {
        return;
    }
    result->part = &program->parts.items[0];
    const Plan *plan = result->part->routine->plan;
    result->uses_cuda = plan_uses_cuda(plan);
    result->is_output = ARENA_ARRAY(&result->arena, bool, plan->buffers.count);
    for (size_t i = 0; i < result->interface.output_count; i++) {
        size_t output = trace->results.items[trace->returned.items[i]].index;

        /* Values are numbered through the graph's inputs, and then the part's outputs. */
        result->outputs[i] =
            plan->outputs.items[program->output_values.items[output] - trace->inputs.count];
        result->is_output[result->outputs[i].buffer] = true;
    }
}

/* ---- Groups and counters ---- */

static FusecGroup describe_group(Arena *arena, const Plan *plan, const Step *step) {
    FusecSource *operations = ARENA_ARRAY(arena, FusecSource, step->origin_count);
    for (size_t i = 0; i < step->origin_count; i++) {
        Location where = stack_location(step->origins[i]->stack);
        operations[i] =
            (FusecSource){step->origins[i]->name, where.file, where.line, step->origins[i]->tag};
    }
    FusecGroup group = {FUSEC_GROUP_LIBRARY, NULL, operations, step->origin_count};
    if (step->kind == STEP_KERNEL) {
        group.kind = FUSEC_GROUP_KERNEL;
        group.schedule = schedule_name(kernel_schedule(&plan->kernels.items[step->kernel].kernel));
    } else if (step->kind == STEP_EXTERNAL) {
        group.kind = FUSEC_GROUP_EXTERNAL;
    }
    return group;
}

static void add_counter(FusecProgram *result, const char *name, size_t value) {
    ARRAY_PUSH(&result->counters, (FusecCounter){name, (int64_t)value});
}

static size_t count_groups(const FusecProgram *result, FusecGroupKind kind) {
    size_t count = 0;
    FOR_EACH(group, &result->groups) {
        count += group->kind == kind;
    }
    return count;
}

static void describe_program(FusecProgram *result, const Timers *timers) {
    static const Plan no_plan;
    const Plan *plan = result->part ? result->part->routine->plan : &no_plan;
    FOR_EACH(step, &plan->steps) {
        if (step->kind != STEP_SOURCE) {
            ARRAY_PUSH(&result->groups, describe_group(&result->arena, plan, step));
        }
    }
    size_t guard_count;
    symbols_guards(result->program->trace.symbols, &guard_count);
    add_counter(result, "operations", result->program->trace.origins.count);
    add_counter(result, "kernels", count_groups(result, FUSEC_GROUP_KERNEL));
    add_counter(result, "distinct_kernels", plan->kernels.count);
    add_counter(result, "library_calls", count_groups(result, FUSEC_GROUP_LIBRARY));
    add_counter(result, "external_calls", count_groups(result, FUSEC_GROUP_EXTERNAL));
    add_counter(result, "assumptions", guard_count);
    PhaseCount work;
    for (int i = 0; timers_work(timers, i, &work); i++) {
        add_counter(result, arena_format(&result->arena, "work.%s", work.name), (size_t)work.value);
    }
}

const FusecGroup *fusec_groups(const FusecProgram *program, size_t *count) {
    *count = program->groups.count;
    return program->groups.items;
}

const FusecCounter *fusec_counters(const FusecProgram *program, size_t *count) {
    *count = program->counters.count;
    return program->counters.items;
}

/* ---- Compiling ---- */

static bool check_sizes_found(const Interface *interface, Error *error) {
    FOR_EACH(size, &interface->sizes) {
        if (!(*size)->is_found) {
            return error_raise(error, ERROR_INVALID,
                               "no input has '%s' as a size or a stride, so no run could read it",
                               (*size)->name);
        }
    }
    return true;
}

static Program *run_passes(FusecGraph *graph, const FusecCompileOptions *options, Error *error) {
    /* As an output, the last external node keeps all those before it alive. */
    if (graph->last_external) {
        ARRAY_PUSH(&graph->outputs, graph->last_external);
    }
    const FusecSource *source = &options->source;
    ProgramOptions own = {.id = options->id ? options->id : "0/0",
                          .function = source->name ? source->name : "graph",
                          .where = {source->file ? source->file : "?", source->line, 0},
                          .is_backward = options->is_backward,
                          .host_calls = options->host_calls,
                          .host_call_count = options->host_call_count};
    TIMED_PHASE(phase, graph->tenant->context->timers, "compile");
    return program_compile(graph->tracer, graph->outputs.items, graph->outputs.count, &own, error);
}

static bool compile(void *arguments, Error *error) {
    Compiling *compiling = arguments;
    FusecGraph *graph = compiling->graph;
    graph->is_spent = true;
    if (!check_sizes_found(&graph->interface, error) ||
        !open_log(compiling, graph->tenant->context, error)) {
        return false;
    }
    FusecProgram *result = compiling->result = NEW(FusecProgram);
    result->program = run_passes(graph, compiling->options, error);
    graph_spend(graph);
    if (!result->program) {
        return false;
    }
    result->interface = graph->interface;
    graph->interface = (Interface){0};
    locate_tensors(result);
    describe_program(result, compiling->timers);
    return !compiling->lost_an_event || error_no_memory(error, "out of memory for an event");
}

static bool release_program(void *arguments, Error *error) {
    (void)error;
    FusecProgram *program = arguments;
    if (tenant_prepare_release(program->tenant)) {
        program_release(program->program);
    }
    return true;
}

/* Leaves the tenant open. */
static void discard(FusecProgram *program) {
    tenant_return_cuda(program->tenant,
                       boundary_cross(release_program, program, FUSEC_FAILED, NULL));
    interface_free(&program->interface);
    arena_release(&program->arena);
    ARRAY_FREE(&program->groups);
    ARRAY_FREE(&program->counters);
    free(program);
}

FusecProgram *fusec_compile(FusecGraph *graph, const FusecCompileOptions *options,
                            FusecError *error) {
    static const FusecCompileOptions defaults;
    Compiling compiling = {graph, .options = options ? options : &defaults};
    bool ok = graph_enter(graph, compile, &compiling, FUSEC_FAILED, error);
    if (compiling.log) {
        context_reset(graph->tenant->context, NULL, NULL);
        timers_free(compiling.timers);
        log_free(compiling.log);
    }
    if (!compiling.result) {
        return NULL;
    }
    compiling.result->tenant = graph->tenant;
    if (!ok) {
        discard(compiling.result);
        return NULL;
    }
    graph->tenant = NULL;
    return compiling.result;
}

void fusec_program_free(FusecProgram *program) {
    if (program) {
        Tenant *tenant = program->tenant;
        discard(program);
        tenant_close(tenant);
        free(tenant);
    }
}
