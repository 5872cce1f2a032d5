/* Describes a plan to Graphviz. */
#include <string.h>

#include "harness/case/encoding.h"
#include "harness/report/html.h"

enum {
    MAX_OPERATIONS_SHOWN = 10,
    MAX_LABEL_BYTES = 60,
};

/* Graphviz reads entities in labels, as well as backslashes. */
static void append_label_text(const char *text, Text *out) {
    Text printable = {0};
    text_append_printable(&printable, text, strnlen(text, MAX_LABEL_BYTES));
    for (const char *at = text_string(&printable); *at; at++) {
        if (*at == '&') {
            text_append(out, "&amp;");
        } else {
            text_format(out, "%s%c", *at == '"' || *at == '\\' ? "\\" : "",
                        *at == '\n' ? ' ' : *at);
        }
    }
    text_free(&printable);
}

void step_names(json_t *step, Text *out) {
    json_t *operations = json_object_get(step, "operations");
    size_t count = json_array_size(operations);
    for (size_t i = 0; i < count && i < MAX_OPERATIONS_SHOWN; i++) {
        text_format(out, "%s%s", i ? ", " : "", json_text(json_array_get(operations, i), "name"));
    }
    text_append(out, count > MAX_OPERATIONS_SHOWN ? ", ..." : "");
}

static void append_step(json_t *step, size_t index, Text *out) {
    bool is_kernel = string_equal(json_text(step, "kind"), "kernel");
    text_format(out, "s%zu [%s label=\"%s", index,
                is_kernel ? "fillcolor=\"#ffe9c7\" color=\"#c77700\""
                          : "fillcolor=\"#f0f0f0\" color=\"#777777\" style=\"filled,rounded\"",
                is_kernel ? "KERNEL " : "LIBRARY");
    append_label_text(json_text(step, "schedule"), out);
    text_append(out, "\\l");
    json_t *operations = json_object_get(step, "operations");
    size_t count = json_array_size(operations);
    for (size_t i = 0; i < count && i < MAX_OPERATIONS_SHOWN; i++) {
        json_t *operation = json_array_get(operations, i);
        append_label_text(json_text(operation, "name"), out);
        text_format(out, ", line %.0f\\l", json_amount(operation, "line"));
    }
    if (count > MAX_OPERATIONS_SHOWN) {
        text_format(out, "and %zu more\\l", count - MAX_OPERATIONS_SHOWN);
    }
    text_append(out, "\"];\n");
}

static json_int_t group_of(json_t *step) {
    json_t *group = json_object_get(step, "group");
    return json_is_integer(group) ? json_integer_value(group) : -1;
}

/* A dotted line shows only the order: where a driver does not say what a step reads, and into a
 * group that nothing else ties to what ran before it. */
static void append_edges(json_t *steps, size_t index, Text *out) {
    json_t *step = json_array_get(steps, index);
    json_t *reads = json_object_get(step, "reads");
    for (size_t i = 0; i < json_array_size(reads); i++) {
        size_t source = (size_t)json_integer_value(json_array_get(reads, i));
        if (source < index) {
            text_format(out, "s%zu -> s%zu;\n", source, index);
        }
    }
    bool is_loose =
        !json_array_size(reads) && group_of(step) != group_of(json_array_get(steps, index - 1));
    if (index && (!reads || is_loose)) {
        text_format(out, "s%zu -> s%zu [style=dotted arrowhead=none];\n", index - 1, index);
    }
}

void plan_to_dot(json_t *plan, Text *out) {
    json_t *steps = json_object_get(plan, "steps");
    bool is_backward = string_equal(json_text(plan, "direction"), "backward");
    text_append(out, "digraph plan {\n"
                     "graph [bgcolor=transparent ranksep=0.3 nodesep=0.25 fontname=Helvetica "
                     "fontsize=10];\n"
                     "node [shape=box style=filled fontname=Helvetica fontsize=11];\n"
                     "edge [color=\"#555555\" arrowsize=0.7];\n");
    for (size_t index = 0; index < json_array_size(steps); index++) {
        json_t *step = json_array_get(steps, index);
        json_int_t group = group_of(step);
        if (group >= 0) {
            /* Subgraphs of one name are one. */
            text_format(out,
                        "subgraph cluster_%lld {\nlabel=\"%s\"; style=\"filled,rounded\"; "
                        "fillcolor=\"#e7f0fb\"; color=\"#2f6fb5\";\n",
                        group, is_backward ? "backward of a group" : "differentiable group");
        }
        append_step(step, index, out);
        text_append(out, group >= 0 ? "}\n" : "");
        append_edges(steps, index, out);
    }
    text_append(out, json_array_size(steps)
                         ? "}\n"
                         : "none [label=\"no kernels\" shape=plain style=solid];\n}\n");
}
