#include "harness/judge/golden.h"

#include <string.h>

#include "base/memory.h"
#include "harness/case/encoding.h"
#include "harness/judge/whereabouts.h"

static const char header[] = "# fusecheck golden, version 2\n";
static const char old_header[] = "# fusecheck golden, version 1\n";

/* Patterns for all that changes when a program is edited but still does the same, each with what is
 * left of it. The text of a call is not touched. */
static const char source_under_frame[] =
    "^( *\\|.*?)(  File \".*\", line \\d+, in .*\\n)\\1    .*\\n";
static const char place_outside_calls[] =
    "^call .*(*SKIP)(*FAIL)"
    "|  # \\S+:\\d+: .*" /* the source that a guard came from */
    "|(?<=\\.py)(:\\d+)+\\b|(?<=>)(\\.\\d+)?(:\\d+)+\\b"
    "|, line \\d+| at line \\d+(, column \\d+)?";
static const char *const place_rules[] = {source_under_frame, "$1$2", place_outside_calls, "",
                                          NULL};

static const char group_label[] = "differentiable group: ";

/* Writes lines, and folds a run of equal ones into one with a count. */
typedef struct {
    Text *out;
    Text held;
    size_t repeats;
} Folder;

static void folder_flush(Folder *folder) {
    if (folder->repeats) {
        text_append(folder->out, folder->held.bytes);
        if (folder->repeats > 1) {
            text_format(folder->out, " (%zu times)", folder->repeats);
        }
        text_append_char(folder->out, '\n');
    }
    text_free(&folder->held);
    folder->repeats = 0;
}

/* Takes over the line. */
static void folder_add(Folder *folder, Text *line) {
    if (!folder->repeats || !string_equal(folder->held.bytes, line->bytes)) {
        folder_flush(folder);
        folder->held = *line;
        *line = (Text){0};
    }
    folder->repeats++;
    text_free(line);
}

static void render_group(const Operations *group, Folder *folder) {
    Text line = {0};
    text_format(&line, "  %s", group_label);
    operations_describe(group, &line);
    folder_add(folder, &line);
}

/* Steps come in the order that they run, each under its group. */
static void render_plan(const Case *test, const Observation *observation, const Event *plan,
                        Text *out) {
    const Event *graph = &observation->events.items[plan->graph];
    text_format(out, "%s of %s, ", plan->is_backward ? "backward" : "forward", graph->function);
    place_describe(test, graph->file, graph->line, out);
    text_append_char(out, '\n');

    bool *is_shown = NEW_ARRAY(bool, plan->differentiable.count);
    Folder folder = {.out = out};
    int current = -1;
    FOR_EACH(step, &plan->steps) {
        int group = plan->is_backward ? -1 : step->group;
        Text line = {0};
        if (group >= 0 && !is_shown[group]) {
            is_shown[group] = true;
            render_group(&plan->differentiable.items[group], &folder);
        } else if (group >= 0 && group != current) {
            text_format(&line, "  back in the group that starts with %s",
                        plan->differentiable.items[group].count
                            ? plan->differentiable.items[group].items->name
                            : "nothing");
            folder_add(&folder, &line);
        }
        current = group;
        text_append(&line, group >= 0 ? "    " : "  ");
        step_describe(step, &line);
        folder_add(&folder, &line);
    }
    for (size_t group = 0; group < plan->differentiable.count; group++) {
        if (!is_shown[group]) {
            render_group(&plan->differentiable.items[group], &folder);
        }
    }
    folder_flush(&folder);
    free(is_shown);
}

/* Version 1 knew seven dtypes, and showed the others as what it stored them in. */
static StoredTensor as_widened(StoredTensor tensor) {
    const ElementInfo *info = element_info(tensor.type);
    if (info->family == ELEMENTS_COMPLEX && tensor.rank < MAX_RANK) {
        tensor.type = info->part;
        tensor.sizes[tensor.rank++] = 2;
    } else if (info->family == ELEMENTS_REAL && info->size == 1) {
        tensor.type = ELEMENT_FLOAT32;
    } else if (info->family == ELEMENTS_UNSIGNED ||
               (info->family == ELEMENTS_SIGNED && info->size < 4)) {
        tensor.type = ELEMENT_INT64;
    }
    return tensor;
}

typedef struct {
    bool widens_dtypes;
    bool omits_backward;
} Style;

static void render_result(const Observation *observation, const Event *result, Style style,
                          Text *out) {
    Folder folder = {.out = out};
    int64_t outputs = event_integer(result, "outputs", 0);
    for (int64_t index = 0; index < outputs; index++) {
        const StoredTensor *tensor = observation_output(observation, result->call, index);
        if (!tensor) {
            break;
        }
        Text line = {0};
        StoredTensor shown = style.widens_dtypes ? as_widened(*tensor) : *tensor;
        text_format(&line, "returns %s", element_info(shown.type)->name);
        shape_describe(&shown, &line);
        folder_add(&folder, &line);
    }
    folder_flush(&folder);
}

static void render_event(const Case *test, const Observation *observation, const Event *event,
                         Style style, Text *out) {
    switch (event->kind) {
    case EVENT_PLAN:
        if (!event->is_backward || !style.omits_backward) {
            render_plan(test, observation, event, out);
        }
        break;
    case EVENT_RESULT:
        render_result(observation, event, style, out);
        break;
    case EVENT_LOG:
        if (!json_is_false(json_object_get(event->json, "golden"))) {
            text_append_indented(out, "| ", event->text);
        }
        break;
    case EVENT_ERROR:
        text_format(out, "raises %s: %s\n", event_text(event, "kind"), event->text);
        break;
    case EVENT_CALL:
    case EVENT_PHASE:
    case EVENT_TIMING:
    case EVENT_PARTIAL_PASS:
    case EVENT_NAN_CHOICE:
    case EVENT_DONE:
        break;
    default:
        event_describe(test, event, false, out);
        break;
    }
}

/* Events are described as failures describe them, with their places. */
static void render_with_places(const Case *test, const Observation *observation, Style style,
                               Text *out) {
    Text log = {0};
    Text lines = {0};
    bool has_heading = false;
    text_append(&log, old_header);
    FOR_EACH(event, &observation->events) {
        if (event->kind == EVENT_CALL) {
            text_format(&log, "\ncall %s", test->calls.items[event->call].text);
            text_end_line(&log);
            has_heading = true;
        }
        text_truncate(&lines, 0);
        render_event(test, observation, event, style, &lines);
        text_append(&log, lines.length && !has_heading ? "\ntop level\n" : "");
        has_heading |= lines.length > 0;
        text_append_indented(&log, "  ", text_string(&lines));
    }
    text_append_printable(out, log.bytes, log.length);
    text_free(&lines);
    text_free(&log);
}

bool golden_is_outdated(const char *text) {
    return string_starts_with(text, old_header);
}

void golden_upgrade(Text *log) {
    if (!golden_is_outdated(text_string(log))) {
        return;
    }
    Arena arena = {0};
    ScrubRules rules;
    Error ignored; /* a log that defeats the rules keeps its places */
    if (scrub_rules_compile(place_rules, &arena, &rules, &ignored)) {
        scrub_apply(&rules, log, &ignored);
    }
    memcpy(log->bytes, header, strlen(header));
    arena_release(&arena);
}

void golden_render(const Case *test, const Observation *observation, Text *out) {
    if (test->program) {
        render_with_places(test, observation, (Style){0}, out);
        golden_upgrade(out);
    } else {
        text_append(out, text_string(&observation->output));
    }
}

/* Under version 1, no backward pass followed a result whose tensors were all inside objects. */
void golden_render_as_before(const Case *test, const Observation *observation,
                             const char *old_golden, Text *out) {
    bool has_objects = false;
    FOR_EACH(value, &observation->values.all) {
        has_objects |= strstr(value->name, ".within.") != NULL;
    }
    bool omits_backward = has_objects && !strstr(old_golden, "\n  backward of ");
    render_with_places(test, observation, (Style){true, omits_backward}, out);
}

/* Collects the operations that the lines with this label list. */
static void collect_names(const char *log, const char *label, Map *names) {
    for (const char *line = log; *line; line = line_next(line)) {
        const char *at = line + strspn(line, " ");
        const char *end = strchrnul(at, '\n');
        const char *colon = memrchr(at, ':', (size_t)(end - at));
        for (at = string_starts_with(at, label) ? colon : NULL; at && at + 2 < end;
             at = memchr(at + 1, ',', (size_t)(end - at - 1))) {
            map_entry(names, at + 2, strcspn(at + 2, " ,\n"))->value = names;
        }
    }
}

/* Appends an operation that is still captured, but has left the lines with this label. */
static bool find_lost_name(const char *old_log, const char *new_log, const char *label,
                           Text *name) {
    Map before = {0};
    Map after = {0};
    Map captured = {0};
    collect_names(old_log, label, &before);
    collect_names(new_log, label, &after);
    collect_names(new_log, "graph of", &captured);
    FOR_EACH(entry, &before.entries) {
        if (!name->length && map_get_string(&captured, entry->key) &&
            !map_get_string(&after, entry->key)) {
            text_append(name, entry->key);
        }
    }
    map_free(&before);
    map_free(&after);
    map_free(&captured);
    return name->length > 0;
}

bool golden_explain(const char *old_log, const char *new_log, Text *cause) {
    Text name = {0};
    if (find_lost_name(old_log, new_log, group_label, &name)) {
        describe_undifferentiated(name.bytes, cause);
    } else if (find_lost_name(old_log, new_log, "kernel", &name)) {
        text_format(cause, "%s is in no kernel", name.bytes);
    }
    bool is_explained = name.length > 0;
    text_free(&name);
    return is_explained;
}
