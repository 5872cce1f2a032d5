#include "harness/values/subject.h"

#include <string.h>

#include "base/memory.h"

static const char *parse_moment(const Case *test, const char *name, int *call) {
    *call = CALL_TOP_LEVEL;
    if (string_starts_with(name, "top.")) {
        return name + strlen("top");
    }
    char *rest = NULL;
    size_t index = string_starts_with(name, "call") ? strtoul(name + 4, &rest, 10) : SIZE_MAX;
    *call = (int)index;
    return index < test->calls.count ? rest : "";
}

bool subject_parse(const Case *test, const char *name, Subject *subject) {
    static const struct {
        const char *prefix;
        SubjectKind kind;
    } kinds[] = {
        {".out", SUBJECT_OUTPUT},
        {".within.", SUBJECT_OUTPUT},
        {".compiled.", SUBJECT_COMPILED},
        {".grad.", SUBJECT_GRADIENT},
        {".input.", SUBJECT_STATE},
        {".later.out", SUBJECT_EARLIER},
        {".later.within.", SUBJECT_EARLIER},
    };
    *subject = (Subject){.name = name};
    const char *rest = parse_moment(test, name, &subject->call);
    for (size_t i = 0; i < COUNT(kinds); i++) {
        if (string_starts_with(rest, kinds[i].prefix)) {
            subject->kind = kinds[i].kind;
            subject->part = rest + strlen(kinds[i].prefix);
            return true;
        }
    }
    return false;
}

bool subject_is_gradient(const Subject *subject) {
    return subject->kind == SUBJECT_GRADIENT ||
           (subject->kind == SUBJECT_STATE && string_ends_with(subject->part, ".grad"));
}

const char *subject_noun(const Subject *subject) {
    if (subject_is_gradient(subject)) {
        return "a gradient";
    }
    switch (subject->kind) {
    case SUBJECT_STATE:
        return "a mutated input";
    case SUBJECT_EARLIER:
        return "an earlier output";
    default:
        return "an output";
    }
}

/* The part is such as "forward#2.result.logits", or "step#1.arg0". */
static void describe_compiled(const char *part, Text *out) {
    int name_length = (int)strcspn(part, "#");
    char *rest = NULL;
    long ordinal = part[name_length] ? strtol(part + name_length + 1, &rest, 10) : 0;
    const char *what = rest && *rest ? rest + 1 : "";
    text_format(out, "%s %s call %ld of the compiled %.*s", what,
                string_starts_with(what, "result") ? "of" : "after", ordinal, name_length, part);
}

void subject_describe(const Case *test, const Subject *subject, const RunValue *value, Text *out) {
    const char *part = subject->part;
    if (subject->kind == SUBJECT_COMPILED) {
        describe_compiled(part, out);
    } else if (subject->kind == SUBJECT_GRADIENT) {
        text_format(out, "the gradient of %s", part);
    } else if (subject->kind == SUBJECT_STATE) {
        text_format(out, "%s%s afterwards", subject_input(test, subject) ? "the input " : "", part);
    } else {
        text_format(out, "%s%s", string_starts_with(part, "result") ? "" : "output ", part);
    }
    if (value && value->path && !string_equal(value->path, "result")) {
        text_format(out, " (%s)", value->path);
    }
}

void subject_describe_call(const Case *test, const Subject *subject, Text *out) {
    if (subject->call != CALL_TOP_LEVEL) {
        text_format(out, ", in the call %s", test->calls.items[subject->call].text);
    }
}

Location subject_place(const Case *test, const Subject *subject) {
    return subject->call == CALL_TOP_LEVEL ? test->where : test->calls.items[subject->call].where;
}

const Input *subject_input(const Case *test, const Subject *subject) {
    FOR_EACH(input, &test->inputs) {
        if ((subject->kind == SUBJECT_STATE || subject->kind == SUBJECT_GRADIENT) &&
            string_equal(input->name, subject->part)) {
            return input;
        }
    }
    return NULL;
}
