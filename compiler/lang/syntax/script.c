#include "compiler/lang/syntax/script.h"

#include <string.h>

static void split_lines(Script *script, Arena *arena) {
    script->line_count = 1;
    for (int i = 0; i < script->length; i++) {
        script->line_count += script->text[i] == '\n';
    }
    char *rest = arena_substring(arena, script->text, (size_t)script->length);
    script->lines = ARENA_ARRAY(arena, const char *, script->line_count);
    for (int i = 0; i < script->line_count; i++) {
        script->lines[i] = strsep(&rest, "\n");
    }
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
    bool is_text = text_decode(bytes, size, &decoded, error);
    script->text = arena_string(arena, text_string(&decoded));
    script->length = (int)decoded.length;
    text_free(&decoded);
    if (!is_text) {
        error->kind = "SyntaxError";
        error->where.file = script->name;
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
