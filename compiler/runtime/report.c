/* What a compilation tells the log and the harness. The events are those of docs/protocol.md. */
#include <inttypes.h>

#include "base/memory.h"
#include "compiler/ops/external.h"
#include "compiler/runtime/library_step.h"
#include "compiler/runtime/program_state.h"

enum {
    /* A plan event carries the source of this many different kernels, for reports to show. */
    MAX_SOURCES = 16,
    /* Of one buffer, for each load. All of them could make a report quadratic. */
    MAX_WRITERS = 16,
};

static json_t *operations_json(const Origin *const *origins, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        json_t *operation = json_pack("{s:s, s:i}", "name", origins[i]->name, "line",
                                      stack_location(origins[i]->stack).line);
        if (origins[i]->tag) {
            json_object_set_new(operation, "tag", json_integer(origins[i]->tag));
        }
        json_array_append_new(list, operation);
    }
    return list;
}

static void print_operations(const Origin *const *origins, size_t count, Text *out) {
    for (size_t i = 0; i < count; i++) {
        text_format(out, "%s%s", i ? ", " : "", origins[i]->name);
    }
    text_append(out, count ? "" : "(no source operation)");
}

void report_graph(const Program *program) {
    Log *log = program->context->log;
    const ProgramOptions *options = &program->options;
    if (log_has_sink(log)) {
        json_t *operations =
            operations_json(program->trace.origins.items, program->trace.origins.count);
        log_event(log,
                  json_pack("{s:s, s:s, s:s, s:s, s:i, s:o}", "event", "graph", "id", options->id,
                            "function", options->function, "file", options->where.file, "line",
                            options->where.line, "operations", operations));
    }
}

/* Gathers one direction of a program, routine by routine. */
typedef struct {
    const Program *program;
    const char *direction;
    json_t *steps; /* NULL if nothing listens */
    Text lines;
    int kernel_count;
    int call_count;
    int source_count;
} Summary;

/* By buffer: the steps that have written it. */
typedef ARRAY(int) Writers;

static int64_t tensor_bytes(const Layout *layout) {
    return layout_span(layout) * (int64_t)dtype_size(layout->dtype);
}

/* A step that is no kernel writes the buffers from its `result` to this one. */
static int last_result(const Step *step) {
    return step->kind == STEP_EXTERNAL
               ? step_external_buffer(step, step->attributes->external->result_count - 1)
               : step->result;
}

static int64_t step_bytes(const Plan *plan, const Step *step) {
    if (step->kind == STEP_KERNEL) {
        return kernel_traffic(&plan->kernels.items[step->kernel].kernel);
    }
    int64_t bytes = 0;
    for (int buffer = step->result; buffer <= last_result(step); buffer++) {
        bytes += tensor_bytes(plan->buffers.items[buffer].layout);
    }
    for (int i = 0; i < step->operand_count; i++) {
        bytes += tensor_bytes(step->operands[i].layout);
    }
    return bytes;
}

static void add_reads(json_t *reads, const Writers *writers) {
    FOR_EACH(writer, writers) {
        json_array_append_new(reads, json_integer(*writer));
    }
}

static json_t *trace_reads(const Plan *plan, const Step *step, int index, Writers *writers) {
    json_t *reads = json_array();
    if (step->kind != STEP_KERNEL) {
        for (int i = 0; i < step->operand_count; i++) {
            add_reads(reads, &writers[step->operands[i].buffer]);
        }
        for (int buffer = step->result; buffer <= last_result(step); buffer++) {
            ARRAY_PUSH(&writers[buffer], index);
        }
        for (int i = 0; step->side_results && i < MAX_SIDE_RESULTS; i++) {
            if (step->side_results[i].buffer != NO_BUFFER) {
                ARRAY_PUSH(&writers[step->side_results[i].buffer], index);
            }
        }
        return reads;
    }
    const Kernel *kernel = &plan->kernels.items[step->kernel].kernel;
    FOR_EACH(instruction, &kernel->code) {
        if (!instruction_uses_memory(instruction)) {
            continue;
        }
        Writers *own = &writers[step->buffers[kernel->accesses.items[instruction->which].buffer]];
        bool wrote_it = own->count && ARRAY_LAST(own) == index;
        if (!wrote_it && instruction->opcode != LOOP_STORE) {
            add_reads(reads, &(Writers){own->items,
                                        own->count < MAX_WRITERS ? own->count : MAX_WRITERS, 0});
        } else if (!wrote_it) {
            ARRAY_PUSH(own, index);
        }
    }
    return reads;
}

static void print_source(const Program *program, const PlanKernel *kernel, Text *out) {
    program->context->devices[kernel->device]->methods->print(&kernel->kernel, out);
}

/* A backward step may hold only the sums of gradients, and still belongs to its group. */
static bool belongs_to_group(const Summary *summary, const Differentiable *group,
                             const Step *step) {
    if (!group || string_equal(summary->direction, "backward")) {
        return group != NULL;
    }
    for (size_t i = 0; i < step->origin_count; i++) {
        if (origin_list_has(&group->backward.operations, step->origins[i])) {
            return true;
        }
    }
    return false;
}

static json_t *step_json(Summary *summary, const Part *part, const Plan *plan, const Step *step) {
    json_t *json =
        json_pack("{s:s, s:o, s:I}", "kind", step->kind == STEP_KERNEL ? "kernel" : "library",
                  "operations", operations_json(step->origins, step->origin_count), "bytes",
                  (json_int_t)step_bytes(plan, step));
    if (step->kind == STEP_LIBRARY && library_step_flops(plan, step) > 0) {
        json_object_set_new(json, "flops", json_real(library_step_flops(plan, step)));
    }
    if (belongs_to_group(summary, part->differentiable, step)) {
        json_object_set_new(json, "group", json_integer(part->differentiable->index));
    }
    if (step->kind == STEP_EXTERNAL) {
        json_object_set_new(json, "external", json_string(step->attributes->external->name));
    }
    if (step->kind != STEP_KERNEL) {
        return json;
    }
    const PlanKernel *kernel = &plan->kernels.items[step->kernel];
    json_object_set_new(json, "schedule",
                        json_string(schedule_name(kernel_schedule(&kernel->kernel))));
    if (summary->source_count++ < MAX_SOURCES) {
        Text source = {0};
        print_source(summary->program, kernel, &source);
        json_object_set_new(json, "source", json_string(text_string(&source)));
        text_free(&source);
    }
    return json;
}

static void describe_step(Summary *summary, const Plan *plan, const Step *step) {
    if (step->kind == STEP_KERNEL) {
        Schedule schedule = kernel_schedule(&plan->kernels.items[step->kernel].kernel);
        text_format(&summary->lines, "\n  %s kernel: ", schedule_name(schedule));
    } else {
        text_format(&summary->lines,
                    "\n  %s call: ", step->kind == STEP_EXTERNAL ? "external" : "library");
    }
    print_operations(step->origins, step->origin_count, &summary->lines);
    const char *callee = step->kind == STEP_EXTERNAL ? step->attributes->external->name : NULL;
    if (callee && !string_equal(callee, step->origins[0]->name)) {
        text_format(&summary->lines, " (%s)", callee);
    }
}

static void log_sources(const Summary *summary, const Plan *plan) {
    FOR_EACH(kernel, &plan->kernels) {
        Text source = {0};
        print_source(summary->program, kernel, &source);
        log_record(summary->program->context->log, LOG_OUTPUT_CODE, NULL, "%s kernel:\n%s",
                   summary->direction, text_string(&source));
        text_free(&source);
    }
}

static void summarize(Summary *summary, const Part *part, const Plan *plan) {
    Log *log = summary->program->context->log;
    Writers *writers = NEW_ARRAY(Writers, plan->buffers.count);
    FOR_EACH(step, &plan->steps) {
        if (step->kind == STEP_SOURCE) {
            continue;
        }
        summary->kernel_count += step->kind == STEP_KERNEL;
        summary->call_count += step->kind != STEP_KERNEL;
        if (log_shows(log, LOG_FUSION)) {
            describe_step(summary, plan, step);
        }
        if (summary->steps) {
            json_t *json = step_json(summary, part, plan, step);
            int index = (int)json_array_size(summary->steps);
            json_object_set_new(json, "reads", trace_reads(plan, step, index, writers));
            json_array_append_new(summary->steps, json);
        }
    }
    for (size_t i = 0; i < plan->buffers.count; i++) {
        ARRAY_FREE(&writers[i]);
    }
    free(writers);
    if (log_shows(log, LOG_OUTPUT_CODE)) {
        log_sources(summary, plan);
    }
}

static OriginList tape_operations(const Graph *graph) {
    OriginList origins = {0};
    FOR_EACH(node, &graph->nodes) {
        const Origins *link = (*node)->origins;
        if (link && (*node)->requires_grad &&
            (!origins.count || ARRAY_LAST(&origins) != link->origin)) {
            ARRAY_PUSH(&origins, link->origin);
        }
    }
    return origins;
}

static void summarize_tape(Summary *summary, const Graph *graph) {
    OriginList origins = tape_operations(graph);
    FOR_EACH(origin, &origins) {
        summary->call_count++;
        text_format(&summary->lines, "\n  on the tape: %s", (*origin)->name);
        if (summary->steps) {
            json_array_append_new(summary->steps,
                                  json_pack("{s:s, s:o}", "kind", "library", "operations",
                                            operations_json(origin, 1)));
        }
    }
    ARRAY_FREE(&origins);
}

/* Returns false if nothing would see the summary. */
static bool begin(Summary *summary, const Program *program, const char *direction) {
    Log *log = program->context->log;
    *summary = (Summary){program, direction, .steps = log_has_sink(log) ? json_array() : NULL};
    return log_wants(log, LOG_FUSION) || log_shows(log, LOG_OUTPUT_CODE) ||
           log_shows(log, LOG_CODEGEN_INFO);
}

/* Takes over `groups`. */
static void conclude(Summary *summary, json_t *groups) {
    Log *log = summary->program->context->log;
    const ProgramOptions *options = &summary->program->options;
    log_record(log, LOG_CODEGEN_INFO, NULL, "compiled %s %s: %d kernel%s, %d library call%s",
               options->function, summary->direction, summary->kernel_count,
               summary->kernel_count == 1 ? "" : "s", summary->call_count,
               summary->call_count == 1 ? "" : "s");
    json_t *event = NULL;
    if (summary->steps) {
        event =
            json_pack("{s:s, s:s, s:s, s:O, s:o}", "event", "plan", "id", options->id, "direction",
                      summary->direction, "differentiable", groups, "steps", summary->steps);
    }
    log_record(log, LOG_FUSION, event, "%s %s:%s", options->function, summary->direction,
               summary->lines.length ? text_string(&summary->lines) : " nothing to compute");
    json_decref(groups);
    text_free(&summary->lines);
}

static void log_autodiff(const Program *program, const Part *part) {
    Text line = {0};
    if (part->differentiable) {
        const OriginList *operations = &part->differentiable->backward.operations;
        text_format(&line, "differentiable group %d: ", part->differentiable->index);
        print_operations(operations->items, operations->count, &line);
        const Plan *plan = part->routine->plan;
        for (size_t i = part->outputs.count; i < plan->outputs.count; i++) {
            text_append(&line, i == part->outputs.count ? "\n  keeps for backward: " : ", ");
            layout_print(plan->outputs.items[i].layout, &line);
        }
    } else if (part->on_tape) {
        OriginList operations = tape_operations(part->on_tape);
        text_append(&line, "left to the tape: ");
        print_operations(operations.items, operations.count, &line);
        ARRAY_FREE(&operations);
    }
    if (line.length) {
        log_record(program->context->log, LOG_AUTODIFF, NULL, "%s", text_string(&line));
    }
    text_free(&line);
}

void report_forward(const Program *program) {
    if (log_shows(program->context->log, LOG_AUTODIFF)) {
        FOR_EACH(part, &program->parts) {
            log_autodiff(program, part);
        }
    }
    Summary summary;
    const ProgramOptions *options = &program->options;
    if (!begin(&summary, program, options->is_backward ? "backward" : "forward")) {
        return;
    }
    for (size_t i = 0; i < options->host_call_count; i++) {
        summary.call_count++;
        text_format(&summary.lines, "\n  external call: %s", options->host_calls[i]);
    }
    json_t *groups = json_array();
    FOR_EACH(part, &program->parts) {
        if (part->on_tape) {
            summarize_tape(&summary, part->on_tape);
        } else {
            summarize(&summary, part, part->routine->plan);
        }
        if (part->differentiable) {
            const OriginList *operations = &part->differentiable->backward.operations;
            json_array_append_new(groups, operations_json(operations->items, operations->count));
        }
    }
    conclude(&summary, groups);
}

void report_backward(const Program *program, const Part *part, const Routine *routine) {
    Summary summary;
    if (begin(&summary, program, "backward")) {
        summarize(&summary, part, routine->plan);
        conclude(&summary, json_array());
    }
}
