/* Judges what was differentiated and what was fused. */
#include <string.h>

#include "harness/judge/whereabouts.h"

/* A name that the program never used is a typo, and must not pass as "absent" or "apart". */
static bool are_names_used(const Scope *scope, const Names *names) {
    const Strings *used = &scope->observation->operations;
    bool ok = true;
    FOR_EACH(name, &names->names) {
        if (strings_contain(used, *name)) {
            continue;
        }
        const char *nearest = string_nearest(*name, used->items, used->count);
        Text hint = {0};
        if (nearest) {
            text_format(&hint, "did you mean '%s'?", nearest);
        } else {
            text_append(&hint, used->count ? "it uses: " : "it uses none at all");
            strings_join(used, &hint);
        }
        Error error;
        error_at(&error, names->where, "the program uses no operation '%s'\n%s", *name, hint.bytes);
        outcome_misuse(scope->outcome, &error);
        text_free(&hint);
        ok = false;
    }
    return ok;
}

typedef enum {
    WANT_FUSIBLE,
    WANT_NONFUSIBLE,
    WANT_ABSENT,
} Want;

typedef struct {
    const char *cause; /* follows the name; NULL if it is in no differentiable group */
    const char *fix;   /* NULL if all is well */
} Diagnosis;

static Diagnosis diagnose(Want want, Standing standing) {
    if (want == WANT_ABSENT) {
        if (standing.is_fusible) {
            return (Diagnosis){
                "is in a fusion group inside a differentiable group",
                "move it from 'absent' to 'fusible', if it should be differentiated"};
        }
        return standing.is_differentiated
                   ? (Diagnosis){"is in a differentiable group",
                                 "move it from 'absent' to 'nonfusible', if it should be "
                                 "differentiated"}
                   : (Diagnosis){0};
    }
    if (!standing.is_differentiated) {
        return (Diagnosis){NULL, "fix its derivative, or drop it from the list"};
    }
    if (want == WANT_FUSIBLE && !standing.is_fusible) {
        return (Diagnosis){"is differentiated but not fused",
                           "fix its fusion, or move it to the 'nonfusible' list"};
    }
    if (want == WANT_NONFUSIBLE && !standing.is_nonfusible) {
        return (Diagnosis){"is only in a fusion group", "move it to the 'fusible' list"};
    }
    return (Diagnosis){0};
}

static int64_t count_groups(const Scope *scope, Text *evidence) {
    int64_t count = 0;
    FOR_EACH(event, &scope->events) {
        if (event->kind == EVENT_PLAN) {
            FOR_EACH(group, &event->differentiable) {
                count++;
                text_format(evidence, "graph %s has the group: ", event->id);
                operations_describe(group, evidence);
                text_append_char(evidence, '\n');
            }
        }
    }
    return count;
}

static bool has_gradients(const Case *test) {
    FOR_EACH(input, &test->inputs) {
        if (input->grad) {
            return true;
        }
    }
    return !test->inputs.count;
}

static void judge_standing(const Scope *scope, const Names *names, Want want) {
    static const char *const wishes[] = {
        [WANT_FUSIBLE] = "fusible: in a fusion group inside a differentiable group",
        [WANT_NONFUSIBLE] = "nonfusible: in a differentiable group, outside its fusion groups",
        [WANT_ABSENT] = "absent: outside every differentiable group",
    };
    if (!are_names_used(scope, names)) {
        return;
    }
    FOR_EACH(name, &names->names) {
        Diagnosis diagnosis = diagnose(want, standing_in_scope(scope, *name));
        if (!diagnosis.fix) {
            continue;
        }
        Text cause = {0};
        Text places = {0};
        if (diagnosis.cause) {
            text_format(&cause, "%s %s", *name, diagnosis.cause);
        } else {
            describe_undifferentiated(*name, &cause);
        }
        whereabouts_describe(scope, *name, false, &places);
        outcome_add(scope->outcome, VERDICT_FAIL, names->where, cause.bytes,
                    "expected %s to be %s\n%slikely fix: %s", *name, wishes[want], places.bytes,
                    diagnosis.cause || has_gradients(scope->test) ? diagnosis.fix
                                                                  : "give an input 'grad: true'");
        text_free(&cause);
        text_free(&places);
    }
}

static void judge_autodiff(const Scope *scope) {
    const Expect *expect = scope->expect;
    const Node *stated = node_get(expect->node, "autodiff");
    if (!stated || !scope_can_judge(scope, stated->key_where, "autodiff", "autodiff")) {
        return;
    }
    judge_standing(scope, &expect->fusible, WANT_FUSIBLE);
    judge_standing(scope, &expect->nonfusible, WANT_NONFUSIBLE);
    judge_standing(scope, &expect->absent, WANT_ABSENT);
    Text evidence = {0};
    int64_t found = count_groups(scope, &evidence);
    scope_judge_count(scope, &expect->differentiable_groups, "differentiable groups", found,
                      text_string(&evidence));
    text_free(&evidence);
}

static bool holds_all(const Operations *operations, const Strings *names) {
    FOR_EACH(name, names) {
        if (!operations_count(operations, *name)) {
            return false;
        }
    }
    return true;
}

static bool has_shared_kernel(const Event *plan, const Strings *names) {
    FOR_EACH(step, &plan->steps) {
        if (step->is_kernel && holds_all(&step->operations, names)) {
            return true;
        }
    }
    return false;
}

/* Finds a graph that has all the names but no kernel with all. Returns whether any graph has them.
 * Only a graph whose backward pass ran is asked about its backward kernels. */
static bool find_unfused_graph(const Scope *scope, const Strings *names, bool backward,
                               const Event **unfused) {
    Map fused = {0}; /* by the index of each graph that is asked */
    const Event *all = scope->observation->events.items;
    FOR_EACH(event, &scope->events) {
        bool is_plan = event->kind == EVENT_PLAN && event->is_backward == backward;
        if (is_plan || (event->kind == EVENT_GRAPH && !backward)) {
            size_t graph = is_plan ? event->graph : (size_t)(event - all);
            MapEntry *entry = map_entry(&fused, &graph, sizeof graph);
            entry->value = has_shared_kernel(event, names) ? &fused : entry->value;
        }
    }
    bool has_any = false;
    FOR_EACH(entry, &fused.entries) {
        size_t graph;
        memcpy(&graph, entry->key, sizeof graph);
        if (holds_all(&all[graph].operations, names)) {
            has_any = true;
            *unfused = *unfused || entry->value ? *unfused : &all[graph];
        }
    }
    map_free(&fused);
    return has_any;
}

/* No kernel crosses the edge of a differentiable group, so one operation outside explains all. */
static const char *lone_undifferentiated(const Scope *scope, const Strings *names) {
    const char *outside = NULL;
    size_t outside_count = 0;
    FOR_EACH(name, names) {
        if (!standing_in_scope(scope, *name).is_differentiated) {
            outside = *name;
            outside_count++;
        }
    }
    return outside_count == 1 && names->count > 1 ? outside : NULL;
}

static void judge_fused(const Scope *scope, const Names *list, bool backward) {
    const Event *unfused = NULL;
    if (!are_names_used(scope, list) ||
        (find_unfused_graph(scope, &list->names, backward, &unfused) && !unfused)) {
        return;
    }
    const char *kernel = backward ? "backward kernel" : "kernel";
    const char *outside = unfused ? lone_undifferentiated(scope, &list->names) : NULL;
    Text names = {0};
    Text cause = {0};
    Text places = {0};
    strings_join(&list->names, &names);
    if (outside) {
        describe_undifferentiated(outside, &cause);
    } else if (unfused) {
        text_format(&cause, "not fused into one %s: %s", kernel, names.bytes);
    } else {
        text_format(&cause, "no graph%s has all of: %s", backward ? " with a backward pass" : "",
                    names.bytes);
    }
    FOR_EACH(name, &list->names) {
        whereabouts_describe(scope, *name, backward, &places);
    }
    outcome_add(scope->outcome, VERDICT_FAIL, list->where, cause.bytes,
                "expected one %s%s%s to hold: %s\n%s", kernel, unfused ? " of graph " : "",
                unfused ? unfused->id : "", names.bytes, places.bytes);
    text_free(&names);
    text_free(&cause);
    text_free(&places);
}

/* A name that is listed twice needs two occurrences to make a pair. */
static bool find_pair(const Step *step, const Strings *names, const char *pair[2]) {
    for (size_t i = 0; step->is_kernel && i < names->count; i++) {
        pair[0] = names->items[i];
        size_t count = operations_count(&step->operations, pair[0]);
        for (size_t j = i + 1; count && j < names->count; j++) {
            pair[1] = names->items[j];
            if (operations_count(&step->operations, pair[1]) > string_equal(pair[0], pair[1])) {
                return true;
            }
        }
    }
    return false;
}

static void judge_apart(const Scope *scope, const Names *list) {
    if (!are_names_used(scope, list)) {
        return;
    }
    FOR_EACH(event, &scope->events) {
        bool applies = event->kind == EVENT_PLAN && !event->is_backward;
        for (size_t i = 0; applies && i < event->steps.count; i++) {
            const char *pair[2];
            if (find_pair(&event->steps.items[i], &list->names, pair)) {
                Text cause = {0};
                Text places = {0};
                text_format(&cause, "%s and %s share a kernel", pair[0], pair[1]);
                whereabouts_describe(scope, pair[0], false, &places);
                whereabouts_describe(scope, pair[1], false, &places);
                outcome_add(scope->outcome, VERDICT_FAIL, list->where, cause.bytes,
                            "expected them apart\n%s", places.bytes);
                text_free(&cause);
                text_free(&places);
                return;
            }
        }
    }
}

static void judge_kernels(const Scope *scope, const CountRange *range, bool backward) {
    if (!scope_can_judge(scope, range->where, "kernels", backward ? "backward_fusion" : "fusion")) {
        return;
    }
    Text evidence = {0};
    FOR_EACH(event, &scope->events) {
        if (event->kind == EVENT_PLAN && event->is_backward == backward) {
            FOR_EACH(step, &event->steps) {
                text_format(&evidence, "graph %s, ", event->id);
                step_describe(step, &evidence);
                text_append_char(&evidence, '\n');
            }
        }
    }
    scope_judge_count(scope, range, backward ? "backward kernels" : "forward kernels",
                      observation_kernels(scope->observation, backward, scope->call),
                      text_string(&evidence));
    text_free(&evidence);
}

static bool can_judge_lists(const Scope *scope, const char *key, const char *subject) {
    const Node *stated = node_get(scope->expect->node, key);
    return stated && scope_can_judge(scope, stated->key_where, key, subject);
}

void judge_plans(const Scope *scope) {
    const Expect *expect = scope->expect;
    judge_autodiff(scope);
    if (can_judge_lists(scope, "fused", "fusion")) {
        FOR_EACH(list, &expect->fused) {
            judge_fused(scope, list, false);
        }
    }
    if (can_judge_lists(scope, "fused_backward", "backward_fusion")) {
        FOR_EACH(list, &expect->fused_backward) {
            judge_fused(scope, list, true);
        }
    }
    if (can_judge_lists(scope, "apart", "fusion")) {
        FOR_EACH(list, &expect->apart) {
            judge_apart(scope, list);
        }
    }
    judge_kernels(scope, &expect->forward_kernels, false);
    judge_kernels(scope, &expect->backward_kernels, true);
}
