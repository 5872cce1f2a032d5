#include "kernels/cpu/prelude.h"

#include <ctype.h>
#include <string.h>

#include "base/map.h"
#include "base/memory.h"

#define TEMPLATE_MARK "//: "

static const char templates[] =
#include "cpu_prelude.inc"
    ;

typedef struct {
    const char *name;
    const char *in_memory;
    const char *lane; /* NULL for a mask, whose lanes are as wide as they can be */
} TemplateType;

static const TemplateType element_types[] = {
    {"f32", "f32", "f32"}, {"f64", "f64", "f64"}, {"i32", "i32", "i32"}, {"i64", "i64", "i64"},
    {"u8", "u8", "i32"},   {"u16", "u16", "i32"}, {"f16", "u16", "f32"}, {"bf16", "u16", "f32"},
    {"bool", "u8", NULL},  {"i8", "u8", "i32"},   {"i16", "u16", "i32"},
};

/* A piece of a longer string. */
typedef struct {
    const char *start;
    size_t length;
} Word;

typedef struct {
    Word name;
    const TemplateType *type;
    char width;
    int copies;
} Instance;

static bool has_word(const char *start, const char *end, Word word) {
    while (start < end) {
        size_t length = strcspn(start, " \n");
        if (length == word.length && memcmp(start, word.start, length) == 0) {
            return true;
        }
        start += length + 1;
    }
    return false;
}

static const TemplateType *find_type(const char *name, const char *end) {
    for (size_t i = 0; i < COUNT(element_types); i++) {
        size_t length = strlen(element_types[i].name);
        if (name + length == end && memcmp(name, element_types[i].name, length) == 0) {
            return &element_types[i];
        }
    }
    return NULL;
}

/* exp_x4_f32v has the name exp_x, 4 copies, the type f32 and the width v. */
static bool parse_instance(Word identifier, Instance *instance) {
    const char *joint = memrchr(identifier.start, '_', identifier.length);
    const char *width = identifier.start + identifier.length - 1;
    if (!joint || !strchr("zvh", *width)) {
        return false;
    }
    Word name = {identifier.start, (size_t)(joint - identifier.start)};
    *instance = (Instance){name, find_type(joint + 1, width), *width, .copies = 1};
    if (name.length > 2 && joint[-2] == 'x' && isdigit((unsigned char)joint[-1])) {
        instance->name.length--;
        instance->copies = joint[-1] - '0';
    }
    return instance->type != NULL;
}

/* The body of the instance's template, or an empty word. */
static Word find_template(const Instance *instance) {
    Word type = {instance->type->name, strlen(instance->type->name)};
    const char *mark = strstr(templates, TEMPLATE_MARK);
    while (mark) {
        const char *equals = strchr(mark, '=');
        const char *body = strchr(mark, '\n') + 1;
        const char *next = strstr(body, TEMPLATE_MARK);
        if (has_word(mark, equals, instance->name) && has_word(equals, body, type)) {
            return (Word){body, next ? (size_t)(next - body) : strlen(body)};
        }
        mark = next;
    }
    return (Word){0};
}

static void append_placeholder(const Instance *instance, char letter, Text *out) {
    char width = instance->width;
    const char *mask = width == 'h' ? "i64" : "i32";
    const char *lane = instance->type->lane ? instance->type->lane : mask;
    bool wide = lane[1] == '6';
    switch (letter) {
    case '0':
        text_append_bytes(out, instance->name.start, instance->name.length);
        break;
    case 'N':
    case 'T':
        text_format(out, "%s%c", letter == 'N' ? instance->type->name : lane, width);
        break;
    case 'S':
    case 'E':
        text_append(out, letter == 'S' ? instance->type->in_memory : lane);
        break;
    case 'I':
    case 'U':
    case 'F':
        text_format(out, "%c%s%c", letter - 'A' + 'a', lane + 1, width);
        break;
    case 'L':
    case 'W':
        text_format(out, "%s%c", letter == 'L' ? "LANES_" : "", width);
        break;
    case 'X':
    case 'Y':
        text_append(out, wide ? "pd" : "ps");
        text_append(out, letter == 'X' && (wide || width != 'h') ? "256" : "");
        break;
    case 'K':
        text_format(out, "%d", instance->copies);
        break;
    case 'f':
        text_append(out, wide ? "" : "f");
        break;
    default:
        text_append_char(out, letter);
        break;
    }
}

static void instantiate_line(Word line, const Instance *instance, int copy, Text *out) {
    for (size_t i = 0; i < line.length; i++) {
        if (line.start[i] == '$') {
            append_placeholder(instance, line.start[++i], out);
        } else {
            text_append_char(out, line.start[i] == '@' ? (char)('0' + copy) : line.start[i]);
        }
    }
}

static void instantiate(Word body, const Instance *instance, Text *out) {
    for (size_t done = 0; done < body.length;) {
        Word line = {body.start + done, strcspn(body.start + done, "\n") + 1};
        int copies = memchr(line.start, '@', line.length) ? instance->copies : 1;
        for (int copy = 0; copy < copies; copy++) {
            instantiate_line(line, instance, copy, out);
        }
        done += line.length;
    }
}

static bool is_word_character(char character) {
    return isalnum((unsigned char)character) || character == '_';
}

/* Recurses only as deep as templates use one another. */
static void append_needs(const char *code, Map *seen, Text *out) {
    while (*code) {
        Word identifier = {code, 0};
        while (is_word_character(code[identifier.length])) {
            identifier.length++;
        }
        code += identifier.length ? identifier.length : 1;
        Instance instance;
        if (!identifier.length || !parse_instance(identifier, &instance)) {
            continue;
        }
        MapEntry *entry = map_entry(seen, identifier.start, identifier.length);
        if (!entry->value) {
            entry->value = seen;
            Text definition = {0};
            instantiate(find_template(&instance), &instance, &definition);
            append_needs(text_string(&definition), seen, out);
            text_append(out, text_string(&definition));
            text_free(&definition);
        }
    }
}

void prelude_append(const char *code, Text *out) {
    Map seen = {0};
    text_append_bytes(out, templates, (size_t)(strstr(templates, TEMPLATE_MARK) - templates));
    append_needs(code, &seen, out);
    map_free(&seen);
}
