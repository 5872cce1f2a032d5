/* Reads a driver's events, and trusts nothing in them: a malformed or missing one is an error. */
#include <inttypes.h>
#include <string.h>

#include "harness/case/limits.h"
#include "harness/run/observation.h"

enum {
    PROTOCOL_VERSION = 1,
};

static const struct {
    const char *name;
    const char *text_field; /* becomes `text` */
    const char
        *required; /* each is a letter for its type (string, integer, number, array) and a name */
} kinds[EVENT_KIND_COUNT] = {
    [EVENT_CALL] = {"call", "", "i:index"},
    [EVENT_RESULT] = {"result", "structure", "i:index s:structure i:outputs"},
    [EVENT_GRAPH] = {"graph", "", "s:id a:operations"},
    [EVENT_PLAN] = {"plan", "", "s:id s:direction a:steps"},
    [EVENT_RECOMPILE] = {"recompile", "", "s:function a:reasons"},
    [EVENT_RECOMPILE_LIMIT] = {"recompile_limit", "", "s:function"},
    [EVENT_GRAPH_BREAK] = {"graph_break", "reason", "s:function i:line s:reason"},
    [EVENT_SKIPPED_FRAME] = {"skipped_frame", "reason", "s:function s:reason"},
    [EVENT_CUDAGRAPH_SKIP] = {"cudagraph_skip", "reason", "s:reason"},
    [EVENT_LOG] = {"log", "text", "s:text"},
    [EVENT_PHASE] = {"phase", "name", "s:name"},
    [EVENT_TIMING] = {"timing", "", "i:index n:seconds"},
    [EVENT_KERNEL_TIME] = {"kernel_time", "name", "i:index s:name n:seconds"},
    [EVENT_PARTIAL_PASS] = {"partial_pass", "message", ""},
    [EVENT_NAN_CHOICE] = {"nan_choice", "", ""},
    [EVENT_ERROR] = {"error", "message", "s:kind s:message"},
    [EVENT_DONE] = {"done", "", "i:graphs i:plans a:operations"},
};

static bool check_fields(const Event *event, Error *error) {
    for (const char *field = kinds[event->kind].required; *field; field += *field == ' ') {
        int length = (int)strcspn(field + 2, " ");
        json_t *value = json_object_getn(event->json, field + 2, (size_t)length);
        bool is_right = *field == 's'   ? json_is_string(value)
                        : *field == 'i' ? json_is_integer(value) && json_integer_value(value) >= 0
                        : *field == 'n' ? json_is_number(value)
                                        : json_is_array(value);
        if (!is_right) {
            return error_set(error, "the driver sent a '%s' event without a proper '%.*s'",
                             kinds[event->kind].name, length, field + 2);
        }
        field += 2 + length;
    }
    return true;
}

/* A line that no file could have counts as unknown. */
static int line_of(json_t *object) {
    json_int_t line = json_integer_value(json_object_get(object, "line"));
    return line > 0 && line < (1 << 30) ? (int)line : 0;
}

static bool read_strings(json_t *array, Arena *arena, Strings *strings) {
    LIST_RESERVE(strings, arena, json_array_size(array));
    for (size_t i = 0; i < json_array_size(array); i++) {
        json_t *item = json_array_get(array, i);
        item = json_is_object(item) ? json_object_get(item, "name") : item;
        if (!json_is_string(item)) {
            return false;
        }
        *LIST_ADD(strings) = arena_string(arena, json_string_value(item));
    }
    return json_is_array(array);
}

static bool read_operations(json_t *array, Arena *arena, Operations *operations) {
    LIST_RESERVE(operations, arena, json_array_size(array));
    for (size_t i = 0; i < json_array_size(array); i++) {
        json_t *item = json_array_get(array, i);
        Operation *operation = LIST_ADD(operations);
        operation->name = json_string_value(json_object_get(item, "name"));
        operation->file = json_string_value(json_object_get(item, "file"));
        operation->line = line_of(item);
        if (!operation->name) {
            return false;
        }
    }
    return json_is_array(array);
}

static bool read_step(json_t *json, size_t group_count, Arena *arena, Step *step) {
    const char *kind = json_string_value(json_object_get(json, "kind"));
    json_t *group = json_object_get(json, "group");
    bool has_group = group && !json_is_null(group);
    if (!kind || (has_group && (!json_is_integer(group) ||
                                (uint64_t)json_integer_value(group) >= group_count))) {
        return false;
    }
    step->is_kernel = string_equal(kind, "kernel");
    step->group = has_group ? (int)json_integer_value(group) : -1;
    step->schedule = json_string_value(json_object_get(json, "schedule"));
    step->external = json_string_value(json_object_get(json, "external"));
    step->flops = json_number_value(json_object_get(json, "flops"));
    step->bytes = json_integer_value(json_object_get(json, "bytes"));
    return (step->is_kernel || string_equal(kind, "library")) &&
           read_operations(json_object_get(json, "operations"), arena, &step->operations);
}

/* Ids start again after torch._dynamo.reset(), so a plan belongs to the latest graph of its id. */
static bool find_graph(const Observation *observation, Event *plan, Error *error) {
    for (plan->graph = observation->events.count; plan->graph-- > 0;) {
        const Event *event = &observation->events.items[plan->graph];
        if (event->kind == EVENT_GRAPH && string_equal(event->id, plan->id)) {
            return true;
        }
    }
    return error_set(error, "the driver sent a plan for a graph that it never reported");
}

static bool read_plan(Observation *observation, Event *plan, Error *error) {
    Arena *arena = &observation->arena;
    json_t *groups = json_object_get(plan->json, "differentiable");
    json_t *steps = json_object_get(plan->json, "steps");
    plan->is_backward = string_equal(event_text(plan, "direction"), "backward");
    plan->is_opaque = json_is_true(json_object_get(plan->json, "opaque"));
    bool ok = (plan->is_backward || string_equal(event_text(plan, "direction"), "forward")) &&
              (!groups || json_is_array(groups));
    LIST_RESERVE(&plan->differentiable, arena, json_array_size(groups));
    for (size_t i = 0; ok && i < json_array_size(groups); i++) {
        ok = read_operations(json_array_get(groups, i), arena, LIST_ADD(&plan->differentiable));
    }
    size_t group_count = plan->is_backward ? INT32_MAX : plan->differentiable.count;
    LIST_RESERVE(&plan->steps, arena, json_array_size(steps));
    for (size_t i = 0; ok && i < json_array_size(steps); i++) {
        ok = read_step(json_array_get(steps, i), group_count, arena, LIST_ADD(&plan->steps));
    }
    return ok ? find_graph(observation, plan, error)
              : error_set(error, "the driver sent a malformed 'plan' event");
}

static bool read_particulars(Observation *observation, Event *event, Error *error) {
    json_t *operations = json_object_get(event->json, "operations");
    int64_t index = event_integer(event, "index", 0);
    switch (event->kind) {
    case EVENT_CALL:
        event->call++;
        return index == event->call || error_set(error, "the driver reported calls out of order");
    case EVENT_RESULT:
        return index == event->call || error_set(error, "the driver sent a result out of order");
    case EVENT_GRAPH:
        return read_operations(operations, &observation->arena, &event->operations) ||
               error_set(error, "the driver sent a malformed 'graph' event");
    case EVENT_PLAN:
        return read_plan(observation, event, error);
    case EVENT_DONE:
        observation->peak_bytes = (size_t)event_integer(event, "peak_bytes", 0);
        return read_strings(operations, &observation->arena, &observation->operations) ||
               error_set(error, "the driver sent a malformed 'done' event");
    default:
        return true;
    }
}

bool observation_add(Observation *observation, json_t *json, Error *error) {
    Event event = {.json = json};
    const char *name = event_text(&event, "event");
    while (event.kind < EVENT_KIND_COUNT && !string_equal(name, kinds[event.kind].name)) {
        event.kind++;
    }
    if (event.kind == EVENT_KIND_COUNT) {
        bool ok = *name || error_set(error, "the driver sent JSON that is not an event");
        json_decref(json);
        return ok;
    }
    event.call = observation->events.count ? ARRAY_LAST(&observation->events).call : CALL_TOP_LEVEL;
    event.id = event_text(&event, "id");
    event.function = event_text(&event, "function");
    event.file = event_text(&event, "file");
    event.line = line_of(json);
    event.text = event_text(&event, kinds[event.kind].text_field);
    event.seconds = json_number_value(json_object_get(json, "seconds"));
    event.first_seconds = json_number_value(json_object_get(json, "first_seconds"));
    event.work = event_integer(&event, "work", 0);
    if (!check_fields(&event, error) || !read_particulars(observation, &event, error)) {
        json_decref(json);
        return false;
    }
    ARRAY_PUSH(&observation->events, event);
    return observation->events.count <= MAX_EVENTS ||
           error_set(error, "the driver's events passed the limit of %d in one run", MAX_EVENTS);
}

static bool verify_count(const Observation *observation, EventKind kind, int64_t due,
                         Error *error) {
    int64_t sent = observation_count(observation, kind, CALL_ANY);
    return sent == due || error_set(error, "the driver sent %" PRId64 " '%s' events, not %" PRId64,
                                    sent, kinds[kind].name, due);
}

/* `sent` is optional. Where it is given, a kind that it leaves out was not sent. */
static bool verify_tally(const Observation *observation, json_t *sent, Error *error) {
    if (sent && !json_is_object(sent)) {
        return error_set(error, "the driver sent a 'done' event without a proper 'sent'");
    }
    for (EventKind kind = 0; sent && kind < EVENT_DONE; kind++) {
        int64_t due = json_integer_value(json_object_get(sent, kinds[kind].name));
        if (!verify_count(observation, kind, due, error)) {
            return false;
        }
    }
    return true;
}

bool observation_verify(Observation *observation, size_t call_count, Error *error) {
    const Event *done = &ARRAY_LAST(&observation->events);
    int64_t calls = (int64_t)call_count;
    int64_t results = 0;
    FOR_EACH(event, &observation->events) {
        if (event->kind == EVENT_RESULT && event->call != results++) {
            return error_set(error, "the driver left out a 'result' event, or sent one twice");
        }
    }
    bool stopped_early = observation_error(observation) && done->call < calls;
    return verify_count(observation, EVENT_GRAPH, event_integer(done, "graphs", 0), error) &&
           verify_count(observation, EVENT_PLAN, event_integer(done, "plans", 0), error) &&
           verify_tally(observation, json_object_get(done->json, "sent"), error) &&
           (stopped_early || (verify_count(observation, EVENT_CALL, calls, error) &&
                              verify_count(observation, EVENT_RESULT, calls, error)));
}

bool hello_read(json_t *json, Arena *arena, Hello *hello, Error *error) {
    Event event = {.json = json};
    const char *kind = event_text(&event, "event");
    if (string_equal(kind, "unavailable")) {
        return error_set(error, "the driver is unavailable: %s", event_text(&event, "message"));
    }
    if (!string_equal(kind, "hello")) {
        return error_set(error, "the driver did not start with 'hello'");
    }
    if (event_integer(&event, "protocol", 0) != PROTOCOL_VERSION) {
        return error_set(error, "the driver speaks protocol %" PRId64 ", and fusecheck speaks %d",
                         event_integer(&event, "protocol", 0), PROTOCOL_VERSION);
    }
    json_t *devices = json_object_get(json, "devices");
    Text described = {0};
    for (void *at = json_object_iter(devices); at; at = json_object_iter_next(devices, at)) {
        const char *description = json_string_value(json_object_iter_value(at));
        text_format(&described, "%s%s: %s", described.length ? ", " : "", json_object_iter_key(at),
                    description ? description : "present");
    }
    const char *cuda = json_string_value(json_object_get(devices, "cuda"));
    const char *fault =
        json_string_value(json_object_get(json_object_get(json, "unusable"), "cuda"));
    *hello = (Hello){
        .name = arena_string(arena, event_text(&event, "driver")),
        .version = arena_string(arena, event_text(&event, "version")),
        .devices = arena_take(arena, &described),
        .has_cuda = cuda != NULL,
        .cuda_fault = fault ? arena_string(arena, fault) : NULL,
        .cuda_is_emulated = cuda && string_starts_with(cuda, "emulated"),
    };
    return read_strings(json_object_get(json, "observes"), arena, &hello->observes) ||
           error_set(error, "the driver's 'hello' does not say what it observes");
}
