#include "compiler/lang/syntax/script.h"

#include <string.h>

void utf8_append(Text *text, uint32_t character) {
    static const unsigned char first_byte_marks[] = {0x00, 0xc0, 0xe0, 0xf0};
    int following = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    text_append_char(text, (char)(first_byte_marks[following] | character >> (6 * following)));
    while (following-- > 0) {
        text_append_char(text, (char)(0x80 | (character >> (6 * following) & 0x3f)));
    }
}

/* The length of the character that starts here, or 0 if it is malformed or NUL. */
static int utf8_length(const unsigned char *bytes) {
    unsigned first = bytes[0];
    if (first < 0x80) {
        return first != 0;
    }
    int length = first < 0xc2 ? 0 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : first < 0xf5 ? 4 : 0;
    unsigned low = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
    unsigned high = first == 0xed ? 0x9f : first == 0xf4 ? 0x8f : 0xbf;
    for (int i = 1; i < length; i++) {
        if (bytes[i] < low || bytes[i] > high) {
            return 0;
        }
        low = 0x80;
        high = 0xbf;
    }
    return length;
}

/* A lone surrogate or an odd byte comes out as malformed UTF-8, which is refused later. */
static void decode_utf16(const unsigned char *bytes, size_t size, Text *out) {
    size_t high = bytes[0] == 0xff;
    uint32_t pending = 0;
    for (size_t i = 2; i + 1 < size; i += 2) {
        uint32_t unit = (uint32_t)bytes[i + high] << 8 | bytes[i + 1 - high];
        if (pending && (unit & 0xfc00) == 0xdc00) {
            unit = 0x10000 + ((pending & 0x3ff) << 10 | (unit & 0x3ff));
        } else if (pending) {
            utf8_append(out, pending);
        }
        pending = (unit & ~0x3ffU) == 0xd800 ? unit : 0;
        if (!pending) {
            utf8_append(out, unit);
        }
    }
    if (pending || size % 2) {
        text_append_char(out, (char)0xff);
    }
}

static void decode(const char *bytes, size_t size, Text *out) {
    if (size >= 2 && (!memcmp(bytes, "\xff\xfe", 2) || !memcmp(bytes, "\xfe\xff", 2))) {
        decode_utf16((const unsigned char *)bytes, size, out);
        return;
    }
    size_t mark = size >= 3 && !memcmp(bytes, "\xef\xbb\xbf", 3) ? 3 : 0;
    text_append_bytes(out, bytes + mark, size - mark);
}

static void take_text(Script *script, Arena *arena, const Text *decoded) {
    const char *from = text_string(decoded);
    char *text = ARENA_ARRAY(arena, char, decoded->length + 1);
    script->line_count = 1;
    for (size_t i = 0; i < decoded->length; i++) {
        if (from[i] != '\r' || from[i + 1] != '\n') {
            text[script->length] = from[i] == '\r' ? '\n' : from[i];
            script->line_count += text[script->length++] == '\n';
        }
    }
    script->text = text;
}

static void split_lines(Script *script, Arena *arena) {
    char *rest = arena_substring(arena, script->text, (size_t)script->length);
    script->lines = ARENA_ARRAY(arena, const char *, script->line_count);
    for (int i = 0; i < script->line_count; i++) {
        script->lines[i] = strsep(&rest, "\n");
    }
}

static bool check_encoding(const Script *script, Error *error) {
    Place place = {.line = 1, .column = 1};
    while (place.offset < script->length) {
        const unsigned char *next = (const unsigned char *)script->text + place.offset;
        int length = utf8_length(next);
        if (length == 0) {
            return script_error(script, place, error, "byte 0x%02x is not text; %s", *next,
                                "save the program as UTF-8");
        }
        script_advance(script, &place, length);
    }
    return true;
}

const Script *script_new(Arena *arena, const char *name, const char *bytes, size_t size,
                         Error *error) {
    Script *script = ARENA_NEW(arena, Script);
    script->name = arena_string(arena, name);
    if (size > SCRIPT_MAX_BYTES) {
        script_error(script, (Place){0}, error, "the program is larger than the limit of %d MiB",
                     SCRIPT_MAX_BYTES >> 20);
        return NULL;
    }
    Text decoded = {0};
    decode(bytes, size, &decoded);
    take_text(script, arena, &decoded);
    text_free(&decoded);
    if (!check_encoding(script, error)) {
        return NULL;
    }
    split_lines(script, arena);
    return script;
}

const char *script_line(const Script *script, int line) {
    return line >= 1 && line <= script->line_count ? script->lines[line - 1] : "";
}

void script_advance(const Script *script, Place *place, int bytes) {
    for (; bytes > 0 && place->offset < script->length; bytes--) {
        char byte = script->text[place->offset++];
        place->line += byte == '\n';
        place->column = byte == '\n' ? 1 : place->column + utf8_starts_character(byte);
    }
}

Location script_location(const Script *script, Place place) {
    return (Location){script->name, place.line, place.column};
}

bool script_error(const Script *script, Place place, Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_vraise(error, "SyntaxError", format, arguments);
    va_end(arguments);
    error->where = script_location(script, place);
    return false;
}

bool script_refuse(const Script *script, Place place, const char *construct, Error *error) {
    return script_error(script, place, error, "fusec does not support %s", construct);
}
