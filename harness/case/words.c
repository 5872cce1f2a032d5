#include "harness/case/words.h"

#include <string.h>

static const char blanks[] = " \t\n";

/* Returns where the word ends, or NULL if a quote stays open. */
static const char *read_word(const char *at, Text *word) {
    char quote = 0;
    for (; *at && (quote || !strchr(blanks, *at)); at++) {
        bool escapes = *at == '\\' && at[1] && quote != '\'';
        if (escapes && (!quote || strchr("\"\\$`\n", at[1]))) {
            at++;
            text_append_bytes(word, at, *at != '\n');
        } else if (*at == quote) {
            quote = 0;
        } else if (!quote && (*at == '"' || *at == '\'')) {
            quote = *at;
        } else {
            text_append_char(word, *at);
        }
    }
    return quote ? NULL : at;
}

static const char *skip_blanks(const char *at) {
    at += strspn(at, blanks);
    while (string_starts_with(at, "\\\n")) {
        at += 2 + strspn(at + 2, blanks);
    }
    return at;
}

static bool is_shell_operator(const char *at) {
    size_t length = strcspn(at, blanks);
    return strspn(at, "|&;<>") == length || string_starts_with(at, "2>") || *at == '>';
}

bool words_split(const char *line, Arena *arena, Strings *words, Error *error) {
    LIST_RESERVE(words, arena, strlen(line) / 2 + 2);
    for (const char *at = skip_blanks(line); *at; at = skip_blanks(at)) {
        if (is_shell_operator(at)) {
            return error_set(error, "'%.*s' needs a shell, and commands get none; use sh -c '...'",
                             (int)strcspn(at, blanks), at);
        }
        Text word = {0};
        at = read_word(at, &word);
        *LIST_ADD(words) = arena_take(arena, &word);
        if (!at) {
            return error_set(error, "a quote in the command is never closed");
        }
        if (at[strspn(at, " \t")] == '\n' && *skip_blanks(at)) {
            return error_set(error, "the command goes on after a line break; end the line with a "
                                    "backslash, or for several commands use sh -c '...'");
        }
    }
    return true;
}

void word_quote(const char *word, Text *out) {
    static const char safe[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                               "0123456789_-+./:,@%=";
    if (*word && !word[strspn(word, safe)]) {
        text_append(out, word);
        return;
    }
    text_append_char(out, '\'');
    for (; *word; word++) {
        if (*word == '\'') {
            text_append(out, "'\\''");
        } else {
            text_append_char(out, *word);
        }
    }
    text_append_char(out, '\'');
}
