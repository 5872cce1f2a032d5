#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/memory.h"

static void reserve(Text *text, size_t extra) {
    size_t wanted = text->length + extra + 1;
    if (wanted > text->capacity) {
        text->bytes = array_grow(text->bytes, &text->capacity, wanted < 64 ? 64 : wanted, 1);
    }
}

void text_append_bytes(Text *text, const void *bytes, size_t length) {
    reserve(text, length);
    if (length) {
        memcpy(text->bytes + text->length, bytes, length);
    }
    text->length += length;
    text->bytes[text->length] = '\0';
}

void text_append(Text *text, const char *string) {
    text_append_bytes(text, string, strlen(string));
}

void text_append_char(Text *text, char character) {
    text_append_bytes(text, &character, 1);
}

void text_vformat(Text *text, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    reserve(text, 0);
    size_t room = text->capacity - text->length;
    int length = vsnprintf(text->bytes + text->length, room, format, arguments);
    if (length > 0 && (size_t)length >= room) {
        reserve(text, (size_t)length);
        vsnprintf(text->bytes + text->length, (size_t)length + 1, format, again);
    }
    va_end(again);
    text->length += length > 0 ? (size_t)length : 0;
}

void text_format(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, format, arguments);
    va_end(arguments);
}

void text_append_double(Text *text, double value) {
    if (!isfinite(value)) {
        text_append(text, isnan(value) ? "nan" : value < 0 ? "-inf" : "inf");
        return;
    }
    char digits[32];
    int decimals = -1;
    do {
        decimals++;
        snprintf(digits, sizeof digits, "%.*e", decimals, value);
    } while (decimals < 16 && strtod(digits, NULL) != value);

    int exponent = (int)strtol(strchr(digits, 'e') + 1, NULL, 10);
    if (exponent < -4 || exponent >= 16) {
        text_append(text, digits);
    } else {
        text_format(text, "%.*f", decimals > exponent ? decimals - exponent : 1, value);
    }
}

const char *text_string(const Text *text) {
    return text->bytes ? text->bytes : "";
}

void text_truncate(Text *text, size_t length) {
    if (length < text->length) {
        text->length = length;
        text->bytes[length] = '\0';
    }
}

char *text_take(Text *text) {
    char *bytes = text->bytes ? text->bytes : memory_string("");
    *text = (Text){0};
    return bytes;
}

void text_free(Text *text) {
    free(text->bytes);
    *text = (Text){0};
}

bool string_equal(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

bool string_starts_with(const char *string, const char *prefix) {
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool string_ends_with(const char *string, const char *suffix) {
    size_t length = strlen(string);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && string_equal(string + length - suffix_length, suffix);
}

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Levenshtein distance, ignoring case. */
static size_t edit_distance(const char *a, const char *b) {
    size_t length = strlen(b);
    size_t *row = NEW_ARRAY(size_t, length + 1);
    for (size_t j = 0; j <= length; j++) {
        row[j] = j;
    }
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            bool differs = tolower((unsigned char)*a) != tolower((unsigned char)b[j - 1]);
            size_t best = smaller(diagonal + differs, smaller(row[j], row[j - 1]) + 1);
            diagonal = row[j];
            row[j] = best;
        }
    }
    size_t distance = row[length];
    free(row);
    return distance;
}

const char *string_nearest(const char *word, const char *const *candidates, size_t count) {
    const char *nearest = NULL;
    size_t length = strlen(word);
    size_t least = smaller(length, length / 3 + 2);
    for (size_t i = 0; i < count; i++) {
        /* A word cannot be nearer than it is longer, which spares the work for a huge one. */
        bool is_in_reach = length < strlen(candidates[i]) + least;
        size_t distance = is_in_reach ? edit_distance(word, candidates[i]) : least;
        if (distance < least) {
            least = distance;
            nearest = candidates[i];
        }
    }
    return nearest;
}
