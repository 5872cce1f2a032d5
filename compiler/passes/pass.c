#include "compiler/passes/pass.h"

#include "compiler/graph/inspect.h"

Pass pass_begin(Context *context, const char *name) {
    return (Pass){context, phase_begin(context->timers, name)};
}

void pass_end(Pass *pass) {
    phase_end(&pass->phase);
}

bool pass_dumps(const Pass *pass, DumpLevel level) {
    return log_dump_level(pass->context->log, pass->phase.name) >= level;
}

void pass_note(Pass *pass, DumpLevel level, const Node *node, const char *format, ...) {
    if (!pass_dumps(pass, level)) {
        return;
    }
    Text line = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&line, format, arguments);
    va_end(arguments);
    Location where = node ? node_location(node) : (Location){0};
    log_dump(pass->context->log, pass->phase.name, level, where, "%s", text_string(&line));
    text_free(&line);
}

static void dump_graph(Pass *pass, const char *title, const Graph *graph) {
    int *uses = graph_count_uses(graph);
    Text line = {0};
    pass_note(pass, DUMP_GRAPH, NULL, "%s after %s:", title, pass->phase.name);
    FOR_EACH(node, &graph->nodes) {
        if (uses[(*node)->id]) {
            node_print(graph, *node, &line);
            pass_note(pass, DUMP_GRAPH, *node, "  %s", text_string(&line));
            text_truncate(&line, 0);
        }
    }
    graph_print_outputs(graph, &line);
    pass_note(pass, DUMP_GRAPH, NULL, "  %s", text_string(&line));
    text_free(&line);
    free(uses);
}

bool pass_review(Pass *pass, const char *title, const Graph *graph, Error *error) {
    if (pass_dumps(pass, DUMP_GRAPH)) {
        dump_graph(pass, title, graph);
    }
    if (pass->context->verify_graphs && !graph_verify(graph, error)) {
        return error_raise(error, "InternalError", "the graph is broken after %s: %s",
                           pass->phase.name, error->message);
    }
    return true;
}

void graph_replace(Graph **graph, Graph *next) {
    graph_free(*graph);
    *graph = next;
}

bool node_is_kept_unfused(const Context *context, const Node *node) {
    for (const Origins *link = node->origins; link; link = link->next) {
        if (context_disables(context, "fuse", link->origin->name)) {
            return true;
        }
    }
    return false;
}
