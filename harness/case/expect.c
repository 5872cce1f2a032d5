#include "harness/case/expect.h"

#include "harness/case/field.h"

const char *const expect_keys[] = {
    "graphs",
    "recompiles",
    "cudagraph_skips",
    "graph_breaks",
    "skipped_frames",
    "recompile_limit",
    "autodiff",
    "fused",
    "fused_backward",
    "apart",
    "kernels",
    "log",
    "error",
    "exit",
    "tolerance",
    "nan",
    NULL,
};
const char *const autodiff_keys[] = {"fusible", "nonfusible", "absent", "groups", NULL};
const char *const kernels_keys[] = {"forward", "backward", NULL};
const char *const log_keys[] = {"contains", "absent", NULL};
const char *const tolerance_keys[] = {"rtol", "atol", NULL};
const char *const range_keys[] = {"min", "max", NULL};
const char *const break_keys[] = {"line", "function", "file", NULL};

static Location place_of(const Node *node) {
    return node ? node->key_where : (Location){0};
}

static bool reject_if_empty(const Node *node, bool is_empty, Error *error) {
    return !node || !is_empty ||
           error_at(error, node->key_where, "'%s' checks nothing as it is written", node->key);
}

static bool read_range(const Node *node, CountRange *range, Error *error) {
    *range = (CountRange){.where = place_of(node), .most = INT64_MAX};
    if (!node) {
        return true;
    }
    if (node->kind != NODE_MAPPING) {
        bool ok = field_integer(node, 0, INT64_MAX, &range->least, error);
        range->most = range->least;
        return ok;
    }
    return field_mapping(node, range_keys, error) &&
           field_integer(node_get(node, "min"), 0, INT64_MAX, &range->least, error) &&
           field_integer(node_get(node, "max"), range->least, INT64_MAX, &range->most, error) &&
           reject_if_empty(node, range->least == 0 && range->most == INT64_MAX, error);
}

static bool read_names(const Node *node, Arena *arena, Names *names, Error *error) {
    names->where = place_of(node);
    return field_strings(node, arena, &names->names, error) &&
           (!strings_contain(&names->names, "") ||
            error_at(error, names->where, "'%s' holds an empty text", node->key));
}

static bool read_name_lists(const Node *node, size_t fewest, Arena *arena, NameLists *lists,
                            Error *error) {
    if (!node || !field_list(node, error)) {
        return !node;
    }
    LIST_RESERVE(lists, arena, node->children.count);
    FOR_EACH(item, &node->children) {
        if (item->kind != NODE_LIST) {
            return field_mismatch(item, "a list of lists, such as [[mul, add]]", error);
        }
        if (!read_names(item, arena, LIST_ADD(lists), error) ||
            !reject_if_empty(item, item->children.count < fewest, error)) {
            return false;
        }
    }
    return reject_if_empty(node, lists->count == 0, error);
}

static bool read_graph_breaks(const Node *node, Arena *arena, Expect *expect, Error *error) {
    if (!node || node->kind != NODE_LIST) {
        return read_range(node, &expect->graph_breaks, error);
    }
    expect->allowed_breaks_where = node->key_where;
    LIST_RESERVE(&expect->allowed_breaks, arena, node->children.count);
    FOR_EACH(item, &node->children) {
        AllowedBreak *allowed = LIST_ADD(&expect->allowed_breaks);
        if (item->kind != NODE_MAPPING) {
            return field_mismatch(item, "a count, or a list of {line: N} or {function: NAME}",
                                  error);
        }
        if (!field_mapping(item, break_keys, error) ||
            !field_integer(node_get(item, "line"), 1, INT32_MAX, &allowed->line, error) ||
            !field_text(node_get(item, "function"), &allowed->function, error) ||
            !field_text(node_get(item, "file"), &allowed->file, error) ||
            !reject_if_empty(item, !allowed->line && !allowed->function && !allowed->file, error)) {
            return false;
        }
    }
    return true;
}

static bool read_autodiff(const Node *node, Arena *arena, Expect *expect, Error *error) {
    if (!field_mapping(node, autodiff_keys, error) ||
        !read_names(node_get(node, "fusible"), arena, &expect->fusible, error) ||
        !read_names(node_get(node, "nonfusible"), arena, &expect->nonfusible, error) ||
        !read_names(node_get(node, "absent"), arena, &expect->absent, error) ||
        !read_range(node_get(node, "groups"), &expect->differentiable_groups, error)) {
        return false;
    }
    size_t names =
        expect->fusible.names.count + expect->nonfusible.names.count + expect->absent.names.count;
    return reject_if_empty(node, !names && !expect->differentiable_groups.where.line, error);
}

static bool read_kernels(const Node *node, Expect *expect, Error *error) {
    return field_mapping(node, kernels_keys, error) &&
           read_range(node_get(node, "forward"), &expect->forward_kernels, error) &&
           read_range(node_get(node, "backward"), &expect->backward_kernels, error) &&
           reject_if_empty(
               node, !expect->forward_kernels.where.line && !expect->backward_kernels.where.line,
               error);
}

static bool read_log(const Node *node, Arena *arena, Expect *expect, Error *error) {
    return field_mapping(node, log_keys, error) &&
           read_names(node_get(node, "contains"), arena, &expect->log_contains, error) &&
           read_names(node_get(node, "absent"), arena, &expect->log_absent, error) &&
           reject_if_empty(
               node, !expect->log_contains.names.count && !expect->log_absent.names.count, error);
}

static bool read_tolerance(const Node *node, Tolerance *tolerance, Error *error) {
    tolerance->where = place_of(node);
    tolerance->has_rtol = node_get(node, "rtol") != NULL;
    tolerance->has_atol = node_get(node, "atol") != NULL;
    return field_mapping(node, tolerance_keys, error) &&
           field_amount(node_get(node, "rtol"), &tolerance->rtol, error) &&
           field_amount(node_get(node, "atol"), &tolerance->atol, error);
}

bool expect_read(const Node *node, Arena *arena, Expect *expect, Error *error) {
    const Node *limit = node_get(node, "recompile_limit");
    const Node *failure = node_get(node, "error");
    const Node *status = node_get(node, "exit");
    *expect = (Expect){
        .node = node,
        .recompile_limit_where = place_of(limit),
        .error_where = place_of(failure),
        .exit_where = place_of(status),
    };
    return field_mapping(node, expect_keys, error) &&
           read_range(node_get(node, "graphs"), &expect->graphs, error) &&
           read_range(node_get(node, "recompiles"), &expect->recompiles, error) &&
           read_range(node_get(node, "cudagraph_skips"), &expect->cudagraph_skips, error) &&
           read_graph_breaks(node_get(node, "graph_breaks"), arena, expect, error) &&
           read_names(node_get(node, "skipped_frames"), arena, &expect->skipped_frames, error) &&
           field_flag(limit, &expect->recompile_limit, error) &&
           read_autodiff(node_get(node, "autodiff"), arena, expect, error) &&
           read_name_lists(node_get(node, "fused"), 1, arena, &expect->fused, error) &&
           read_name_lists(node_get(node, "fused_backward"), 1, arena, &expect->fused_backward,
                           error) &&
           read_name_lists(node_get(node, "apart"), 2, arena, &expect->apart, error) &&
           read_kernels(node_get(node, "kernels"), expect, error) &&
           read_log(node_get(node, "log"), arena, expect, error) &&
           field_text(failure, &expect->error, error) &&
           reject_if_empty(failure, expect->error && !*expect->error, error) &&
           field_integer(status, 0, 255, &expect->exit, error) &&
           field_flag(node_get(node, "nan"), &expect->allows_nan, error) &&
           read_tolerance(node_get(node, "tolerance"), &expect->tolerance, error);
}

bool expect_speaks_of_a_program(const Expect *expect) {
    for (const char *const *key = expect_keys; *key; key++) {
        if (node_get(expect->node, *key) && !string_equal(*key, "tolerance") &&
            !string_equal(*key, "nan") && !string_equal(*key, "exit")) {
            return true;
        }
    }
    return false;
}

bool expect_speaks_of_a_command(const Expect *expect) {
    return expect->exit_where.line || expect->error || node_get(expect->node, "log");
}
