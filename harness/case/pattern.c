#include "harness/case/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/memory.h"
#include "harness/case/field.h"
#include "harness/case/limits.h"

struct Pattern {
    pcre2_code *code;
};

const char *const scrub_keys[] = {"pattern", "replace", NULL};

static void *allocate_in_arena(size_t size, void *arena) {
    return arena_new(arena, 1, size);
}

static void leave_to_arena(void *block, void *arena) {
    (void)block;
    (void)arena;
}

static bool report(int code, const char *what, Location where, Error *error) {
    PCRE2_UCHAR reason[160];
    pcre2_get_error_message(code, reason, sizeof reason);
    return error_at(error, where, "%s: %s", what, (const char *)reason);
}

const Pattern *pattern_compile(const char *source, Arena *arena, Error *error) {
    pcre2_general_context *memory =
        pcre2_general_context_create(allocate_in_arena, leave_to_arena, arena);
    int fault = 0;
    PCRE2_SIZE offset = 0;
    Pattern *pattern = ARENA_NEW(arena, Pattern);
    pattern->code =
        pcre2_compile((PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED,
                      PCRE2_MULTILINE | PCRE2_UTF | PCRE2_AUTO_CALLOUT | PCRE2_NEVER_BACKSLASH_C,
                      &fault, &offset, pcre2_compile_context_create(memory));
    if (!pattern->code) {
        report(fault, arena_format(arena, "'%.200s' is not a regular expression", source),
               (Location){0}, error);
        return NULL;
    }
    return pattern;
}

static void *allocate_on_heap(size_t size, void *unused) {
    (void)unused;
    return memory_resize(NULL, size, 1);
}

static void free_on_heap(void *block, void *unused) {
    (void)unused;
    free(block);
}

/* Matching gets memory of its own: by default it would take the pattern's, which is the arena. That
 * memory cannot be refused, or a filter would take the refusal for a name that does not match. */
typedef struct {
    pcre2_general_context *memory;
    pcre2_match_data *data;
    pcre2_match_context *context;
} Matcher;

static Matcher matcher_open(const Pattern *pattern) {
    pcre2_general_context *memory =
        pcre2_general_context_create(allocate_on_heap, free_on_heap, NULL);
    return (Matcher){memory, pcre2_match_data_create_from_pattern(pattern->code, memory),
                     pcre2_match_context_create(memory)};
}

static void matcher_close(Matcher *matcher) {
    pcre2_match_data_free(matcher->data);
    pcre2_match_context_free(matcher->context);
    pcre2_general_context_free(matcher->memory);
}

static int match(const Pattern *pattern, const char *text) {
    Matcher matcher = matcher_open(pattern);
    int status = pcre2_match(pattern->code, (PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, 0, 0,
                             matcher.data, matcher.context);
    matcher_close(&matcher);
    return status;
}

bool pattern_matches(const Pattern *pattern, const char *text) {
    return match(pattern, text) >= 0;
}

bool pattern_may_match(const Pattern *pattern, const char *text) {
    return match(pattern, text) != PCRE2_ERROR_NOMATCH;
}

bool field_pattern(const Node *node, Arena *arena, const Pattern **pattern, Error *error) {
    const char *source = NULL;
    if (!node || !field_text(node, &source, error)) {
        return !node;
    }
    *pattern = pattern_compile(source, arena, error);
    if (!*pattern) {
        error->where = node->where;
    }
    return *pattern != NULL;
}

bool scrub_rules_read(const Node *node, Arena *arena, ScrubRules *rules, Error *error) {
    if (!node || !field_list(node, error)) {
        return !node;
    }
    LIST_RESERVE(rules, arena, node->children.count);
    FOR_EACH(item, &node->children) {
        ScrubRule *rule = LIST_ADD(rules);
        *rule = (ScrubRule){.replacement = "", .where = item->where};
        bool is_bare = item->kind == NODE_SCALAR;
        if (!is_bare &&
            !(field_mapping(item, scrub_keys, error) && field_required(item, "pattern", error))) {
            return false;
        }
        const Node *source = is_bare ? item : node_get(item, "pattern");
        if (!field_pattern(source, arena, &rule->pattern, error) ||
            !field_text(node_get(item, "replace"), &rule->replacement, error)) {
            return false;
        }
    }
    return true;
}

/* PCRE2 bounds the search from one place, but not the sum over all places, which on a long line can
 * take hours. So the bytes that a rule walks over are counted. */
typedef struct {
    size_t position;
    size_t steps;
} Effort;

static int count_steps(pcre2_callout_block *block, void *data) {
    Effort *effort = data;
    size_t now = block->current_position;
    effort->steps += 1 + (now > effort->position ? now - effort->position : 0);
    effort->position = now;
    bool is_spent =
        effort->steps > MAX_SCRUB_STEPS + MAX_SCRUB_STEPS_PER_BYTE * block->subject_length;
    return is_spent ? PCRE2_ERROR_MATCHLIMIT : 0;
}

static bool apply_rule(const ScrubRule *rule, Text *text, Error *error) {
    Matcher matcher = matcher_open(rule->pattern);
    Effort effort = {0};
    pcre2_set_callout(matcher.context, count_steps, &effort);
    Text result = {0};
    PCRE2_SIZE size = text->length + 64;
    int status = PCRE2_ERROR_NOMEMORY;
    /* A first try that lacks room reports how much it needs. */
    for (int tries = 0; tries < 2 && status == PCRE2_ERROR_NOMEMORY && size <= MAX_GOLDEN_BYTES;
         tries++) {
        result.bytes = memory_resize(result.bytes, size, 1);
        result.capacity = size;
        status =
            pcre2_substitute(rule->pattern->code, (PCRE2_SPTR)text_string(text), text->length, 0,
                             PCRE2_SUBSTITUTE_GLOBAL | PCRE2_SUBSTITUTE_OVERFLOW_LENGTH |
                                 PCRE2_SUBSTITUTE_UNSET_EMPTY,
                             matcher.data, matcher.context, (PCRE2_SPTR)rule->replacement,
                             PCRE2_ZERO_TERMINATED, (PCRE2_UCHAR *)result.bytes, &size);
    }
    matcher_close(&matcher);
    if (status < 0) {
        text_free(&result);
        return report(status, "the scrub rule cannot be applied", rule->where, error);
    }
    result.length = size;
    text_free(text);
    *text = result;
    return true;
}

bool scrub_apply(const ScrubRules *rules, Text *text, Error *error) {
    FOR_EACH(rule, rules) {
        if (!apply_rule(rule, text, error)) {
            return false;
        }
    }
    return true;
}

bool scrub_rules_compile(const char *const *table, Arena *arena, ScrubRules *rules, Error *error) {
    LIST_RESERVE(rules, arena, strings_of(table).count / 2);
    for (; *table; table += 2) {
        ScrubRule *rule = LIST_ADD(rules);
        *rule = (ScrubRule){.pattern = pattern_compile(table[0], arena, error),
                            .replacement = table[1]};
        if (!rule->pattern) {
            return false;
        }
    }
    return true;
}
