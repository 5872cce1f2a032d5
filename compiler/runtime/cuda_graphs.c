#include "compiler/runtime/cuda_graphs.h"

#include "base/memory.h"
#include "compiler/runtime/replay.h"

/* A check appends its reason, if it has one, and returns the stack to show, if there is one. */
typedef const Stack *(*Check)(const Trace *trace, Text *reason);

static const Origin *origin_of(const Node *node) {
    return node && node->origins ? node->origins->origin : NULL;
}

static const Node *first_use(const Graph *graph, const Node *value) {
    FOR_EACH(node, &graph->nodes) {
        for (int i = 0; origin_of(*node) && i < (*node)->input_count; i++) {
            if ((*node)->inputs[i] == value) {
                return *node;
            }
        }
    }
    return NULL;
}

/* The user's name for an input, or else for the operation that made the value. */
static const char *name_of(const Graph *graph, const Node *node) {
    if (node->op == &op_input && node->attributes->input_name) {
        return graph->store->input_names.items[node->attributes->input_name - 1];
    }
    const Origin *origin = origin_of(origin_of(node) ? node : first_use(graph, node));
    return origin ? origin->name : node->op->name;
}

static const Stack *check_operations(const Trace *trace, Text *reason) {
    FOR_EACH(origin, &trace->origins) {
        if ((*origin)->reads_item) {
            text_format(reason, "incompatible op (%s)", (*origin)->name);
            return (*origin)->stack;
        }
    }
    return NULL;
}

static const Stack *check_devices(const Trace *trace, Text *reason) {
    const Node *on_cpu = NULL;
    bool uses_gpu = false;
    FOR_EACH(node, &trace->graph->nodes) {
        bool is_on_cpu = (*node)->layout->device == DEVICE_CPU;
        on_cpu = is_on_cpu && !on_cpu ? *node : on_cpu;
        uses_gpu |= !is_on_cpu;
    }
    if (!on_cpu) {
        return NULL;
    }
    text_format(reason, "cpu device (%s)%s", name_of(trace->graph, on_cpu),
                uses_gpu ? "" : ": the whole graph runs on the CPU");
    const Origin *use = origin_of(first_use(trace->graph, on_cpu));
    return use ? use->stack : NULL;
}

static const Stack *check_writes(const Trace *trace, Text *reason) {
    Text names = {0};
    const Stack *first = NULL;
    int count = 0;
    FOR_EACH(write, &trace->writes) {
        if (!write->to_lasting_input) {
            text_format(&names, "%s%s", count ? ", " : "",
                        trace->store->input_names.items[write->input]);
            first = count++ ? first : write->stack;
        }
    }
    if (count) {
        text_format(reason, "mutated inputs (%d instances): %s", count, names.bytes);
    }
    text_free(&names);
    return first;
}

static void warn(const Program *program, const Stack *stack) {
    Log *log = program->context->log;
    Text found = {0};
    if (stack) {
        text_append(&found, ". Found from:\n");
        stack_print(stack, &found);
    }
    json_t *event = json_pack("{s:s, s:s, s:s}", "event", "cudagraph_skip", "id",
                              program->options.id, "reason", program->skip_reason);
    log_record(log, LOG_CODEGEN_WARNING, event, "skipping cudagraphs due to %s%s",
               program->skip_reason, text_string(&found));
    text_free(&found);
}

/* In PyTorch's order. Its "multiple devices" cannot arise, as there is one CUDA device. */
void cuda_graphs_decide(Program *program) {
    static const Check checks[] = {check_operations, check_devices, check_writes};
    for (size_t i = 0; program->options.cuda_graphs && !program->skip_reason && i < COUNT(checks);
         i++) {
        Text reason = {0};
        const Stack *stack = checks[i](&program->trace, &reason);
        if (reason.length) {
            program->skip_reason = arena_string(&program->trace.store->arena, reason.bytes);
            warn(program, stack);
        }
        text_free(&reason);
    }
}

void cuda_graphs_adopt(const Program *program, Routine *routine, const char *direction) {
    if (routine && routine->plan->steps.count && program->options.cuda_graphs &&
        !program->skip_reason) {
        routine->replayer = replayer_new(routine->plan, program->options.id, direction);
    }
}
