#include "harness/cli/draft.h"

#include <inttypes.h>
#include <string.h>

#include "harness/check/check.h"
#include "harness/judge/whereabouts.h"

enum {
    MAX_FUSED_LISTS = 12,
};

typedef struct {
    const Case *test;
    const Observation *observation;
    Arena *arena;
    const Node *expect;
} Draft;

static const Node empty_list = {.kind = NODE_LIST, .key = ""};

static const Node *number(Arena *arena, int64_t value) {
    Node node = node_plain(arena_format(arena, "%" PRId64, value));
    return arena_copy(arena, &node, sizeof node);
}

static const Node *string(Arena *arena, const char *text) {
    Node node = node_string(arena_string(arena, text));
    return arena_copy(arena, &node, sizeof node);
}

static bool nodes_equal(const Node *a, const Node *b) {
    bool is_equal = a->kind == b->kind && a->children.count == b->children.count &&
                    (a->kind != NODE_SCALAR || string_equal(a->text, b->text));
    for (size_t i = 0; is_equal && i < a->children.count; i++) {
        is_equal = nodes_equal(&a->children.items[i], &b->children.items[i]);
    }
    return is_equal;
}

static const Node *appended_once(Arena *arena, const Node *list, const Node *item) {
    FOR_EACH(child, &(list ? list : &empty_list)->children) {
        if (nodes_equal(child, item)) {
            return list;
        }
    }
    return node_with_item(arena, list, SIZE_MAX, item);
}

/* A NULL value states nothing. */
static void state(Draft *draft, const char *subject, const char *key, const Node *value) {
    if (value && observation_covers(draft->observation, subject)) {
        draft->expect = node_with(draft->arena, draft->expect, key, value);
    }
}

static const Node *count_of(const Draft *draft, EventKind kind) {
    return number(draft->arena, observation_count(draft->observation, kind, CALL_ANY));
}

static void draft_capture(Draft *draft) {
    Arena *arena = draft->arena;
    const Node *breaks = &empty_list;
    const Node *skips = NULL;
    FOR_EACH(event, &draft->observation->events) {
        if (event->kind == EVENT_GRAPH_BREAK) {
            bool is_imported =
                *event->file && !string_equal(event->file, draft->test->program_file);
            const Node *place =
                event->line ? node_with(arena, NULL, "line", number(arena, event->line))
                            : node_with(arena, NULL, "function", string(arena, event->function));
            place =
                is_imported ? node_with(arena, place, "file", string(arena, event->file)) : place;
            breaks = appended_once(arena, breaks, place);
        } else if (event->kind == EVENT_SKIPPED_FRAME) {
            skips = appended_once(arena, skips, string(arena, event->function));
        }
    }
    state(draft, "graphs", "graphs", count_of(draft, EVENT_GRAPH));
    state(draft, "recompiles", "recompiles", count_of(draft, EVENT_RECOMPILE));
    state(draft, "graph_breaks", "graph_breaks", breaks);
    state(draft, "graph_breaks", "skipped_frames", skips);
    if (observation_count(draft->observation, EVENT_RECOMPILE_LIMIT, CALL_ANY)) {
        Node yes = node_plain("true");
        state(draft, "recompiles", "recompile_limit", &yes);
    }
    if (strstr(draft->test->program, "reduce-overhead")) {
        state(draft, "cudagraphs", "cudagraph_skips", count_of(draft, EVENT_CUDAGRAPH_SKIP));
    }
}

static void draft_autodiff(Draft *draft) {
    Arena *arena = draft->arena;
    Scope scope = scope_of(draft->test, draft->observation, CALL_ANY, NULL);
    const Node *autodiff = NULL;
    FOR_EACH(name, &draft->observation->operations) {
        Standing standing = standing_in_scope(&scope, *name);
        const char *key = standing.is_fusible ? "fusible" : "nonfusible";
        if (standing.is_differentiated) {
            const Node *list = appended_once(arena, node_get(autodiff, key), string(arena, *name));
            autodiff = node_with(arena, autodiff, key, list);
        }
    }
    state(draft, "autodiff", "autodiff", autodiff);
}

/* What one graph fuses another may not, so the judge is asked. It reads YAML, as it will later. */
static bool holds(const Draft *draft, const char *key, const Node *value) {
    Arena arena = {0};
    Text text = {0};
    Error error;
    document_write(node_with(&arena, draft->expect, key, value), &text);
    const Node *parsed = document_parse(text_string(&text), text.length, "draft", &arena, &error);
    Case test = *draft->test;
    Outcome outcome = outcome_begin(&test, false);
    bool is_held = parsed && expect_read(parsed, &arena, &test.expect, &error) &&
                   check_observation(&test, draft->observation, &outcome) &&
                   outcome.verdict == VERDICT_PASS;
    outcome_free(&outcome);
    text_free(&text);
    arena_release(&arena);
    return is_held;
}

static void draft_fused(Draft *draft, const Event *plan) {
    Arena *arena = draft->arena;
    const char *key = plan->is_backward ? "fused_backward" : "fused";
    FOR_EACH(step, &plan->steps) {
        const Node *lists = node_get(draft->expect, key);
        if (!step->is_kernel || (lists && lists->children.count == MAX_FUSED_LISTS)) {
            continue;
        }
        const Node *names = &empty_list;
        FOR_EACH(operation, &step->operations) {
            names = appended_once(arena, names, &(Node){.text = operation->name, .key = ""});
        }
        const Node *longer = names->children.count > 1 ? appended_once(arena, lists, names) : lists;
        if (longer != lists && holds(draft, key, longer)) {
            draft->expect = node_with(arena, draft->expect, key, longer);
        }
    }
}

static void draft_kernels(Draft *draft) {
    const Strings *observes = &draft->observation->hello->observes;
    const Node *kernels = NULL;
    for (int backward = 0; backward < 2; backward++) {
        int64_t count = observation_kernels(draft->observation, backward, CALL_ANY);
        if (count && strings_contain(observes, backward ? "backward_fusion" : "fusion")) {
            kernels = node_with(draft->arena, kernels, backward ? "backward" : "forward",
                                number(draft->arena, count));
        }
    }
    state(draft, "fusion", "kernels", kernels);
}

const Node *draft_expectations(const Case *test, const Observation *observation, Arena *arena) {
    Draft draft = {test, observation, arena, NULL};
    draft_capture(&draft);
    draft_autodiff(&draft);
    FOR_EACH(event, &observation->events) {
        if (event->kind == EVENT_PLAN) {
            draft_fused(&draft, event);
        }
    }
    draft_kernels(&draft);
    return draft.expect;
}
