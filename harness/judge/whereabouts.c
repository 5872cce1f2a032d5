#include "harness/judge/whereabouts.h"

enum {
    MAX_PLACES_SHOWN = 6,
};

static const Operation *find(const Operations *operations, const char *name) {
    FOR_EACH(operation, operations) {
        if (string_equal(operation->name, name)) {
            return operation;
        }
    }
    return NULL;
}

typedef struct {
    int group;
    int line;
} Occurrence;

/* Occurrences are told apart by their lines, so one that is fused does not hide one that is not. */
Standing standing_in_plan(const Event *plan, const char *name) {
    Standing standing = {0};
    Map fused = {0};
    FOR_EACH(step, &plan->steps) {
        FOR_EACH(operation, &step->operations) {
            if (step->group >= 0 && string_equal(operation->name, name)) {
                Occurrence occurrence = {step->group, operation->line};
                MapEntry *entry = map_entry(&fused, &occurrence, sizeof occurrence);
                standing.is_fusible |= step->is_kernel;
                standing.is_nonfusible |= !step->is_kernel;
                entry->value = &fused;
            }
        }
    }
    FOR_EACH(group, &plan->differentiable) {
        FOR_EACH(operation, group) {
            if (string_equal(operation->name, name)) {
                Occurrence occurrence = {(int)(group - plan->differentiable.items),
                                         operation->line};
                standing.is_differentiated = true;
                standing.is_nonfusible |= !map_get(&fused, &occurrence, sizeof occurrence);
            }
        }
    }
    map_free(&fused);
    return standing.is_differentiated ? standing : (Standing){0};
}

Standing standing_in_scope(const Scope *scope, const char *name) {
    Standing all = {0};
    FOR_EACH(event, &scope->events) {
        if (event->kind == EVENT_PLAN && !event->is_backward) {
            Standing one = standing_in_plan(event, name);
            all.is_differentiated |= one.is_differentiated;
            all.is_fusible |= one.is_fusible;
            all.is_nonfusible |= one.is_nonfusible;
        }
    }
    return all;
}

void step_describe(const Step *step, Text *out) {
    text_append(out, step->is_kernel ? "kernel" : step->external ? "external" : "library");
    if (step->external || step->schedule) {
        text_format(out, " (%s)", step->external ? step->external : step->schedule);
    }
    text_append(out, ": ");
    operations_describe(&step->operations, out);
}

static void begin_place(const Scope *scope, const Event *graph, const Operation *operation,
                        Text *out) {
    text_format(out, "found %s", operation->name);
    if (operation->line) {
        text_append(out, " at ");
        user_place_describe(scope->test, operation->file, operation->line, out);
    }
    text_format(out, ", graph %s: ", graph->id);
}

/* Returns how many places the plan has for the name, of which it shows at most `room`. */
static int describe_in_plan(const Scope *scope, const Event *plan, const char *name, int room,
                            Text *out) {
    const Event *graph = &scope->observation->events.items[plan->graph];
    bool sees_groups = !plan->is_backward && observation_covers(scope->observation, "autodiff");
    int places = 0;
    FOR_EACH(step, &plan->steps) {
        const Operation *operation = find(&step->operations, name);
        if (operation && places++ < room) {
            begin_place(scope, graph, operation, out);
            if (sees_groups) {
                bool is_inside =
                    step->group >= 0 && find(&plan->differentiable.items[step->group], name);
                text_append(out, is_inside ? "differentiated, " : "not differentiated, ");
            }
            text_format(out, "in a %s%s of ", plan->is_backward ? "backward " : "",
                        step->is_kernel ? "kernel" : "library call");
            operations_describe(&step->operations, out);
            text_append_char(out, '\n');
        }
    }
    const Operation *operation = places ? NULL : find(&graph->operations, name);
    if (operation && places++ < room) {
        begin_place(scope, graph, operation, out);
        if (sees_groups) {
            text_append(out, standing_in_plan(plan, name).is_differentiated
                                 ? "differentiated, "
                                 : "not differentiated, ");
        }
        text_format(out, "in no %skernel or library call\n", plan->is_backward ? "backward " : "");
    }
    return places;
}

void whereabouts_describe(const Scope *scope, const char *name, bool backward, Text *out) {
    int places = 0;
    bool is_captured = false;
    FOR_EACH(event, &scope->events) {
        is_captured |= event->kind == EVENT_GRAPH && find(&event->operations, name);
        if (event->kind == EVENT_PLAN && event->is_backward == backward) {
            places += describe_in_plan(scope, event, name, MAX_PLACES_SHOWN - places, out);
        }
    }
    if (places > MAX_PLACES_SHOWN) {
        text_format(out, "and in %d more places\n", places - MAX_PLACES_SHOWN);
    } else if (!places && is_captured) {
        text_format(out, "found %s only in graphs for which no %s code was made\n", name,
                    backward ? "backward" : "forward");
    } else if (!places) {
        text_format(out, "found %s in no graph%s\n", name,
                    scope->call == CALL_ANY ? ": it ran eagerly" : " that this call compiled");
    }
}

void describe_undifferentiated(const char *name, Text *out) {
    text_format(out, "%s is in no differentiable group", name);
}
