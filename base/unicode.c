#include "base/unicode.h"

#include <string.h>

void utf8_append(Text *text, uint32_t character) {
    static const unsigned char first_byte_marks[] = {0x00, 0xc0, 0xe0, 0xf0};
    int following = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    text_append_char(text, (char)(first_byte_marks[following] | character >> (6 * following)));
    while (following-- > 0) {
        text_append_char(text, (char)(0x80 | (character >> (6 * following) & 0x3f)));
    }
}

void text_end_line(Text *text) {
    if (text->length && text->bytes[text->length - 1] != '\n') {
        text_append_char(text, '\n');
    }
}

size_t utf8_decode(const char *text, size_t available, uint32_t *code) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *code = bytes[0];
    if (bytes[0] < 0x80) {
        return 1;
    }
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || length > available) {
        return 0;
    }
    *code &= 0xffU >> (length + 1);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80) {
            return 0;
        }
        *code = *code << 6 | (bytes[i] & 0x3f);
    }
    bool is_surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < least[length] || *code > 0x10ffff || is_surrogate ? 0 : length;
}

bool text_decode(const char *bytes, size_t size, Text *out, Error *error) {
    size_t at = size >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    size_t copied = at;
    int line = 1;
    while (at < size) {
        uint32_t code = 0;
        size_t length = utf8_decode(bytes + at, size - at, &code);
        if (!length || !code) {
            return error_at(error, (Location){.line = line},
                            "the byte 0x%02x is not UTF-8 text; save the file as UTF-8, "
                            "and not as UTF-16 or in a code page",
                            (unsigned char)bytes[at]);
        }
        if (code == '\r') {
            text_append_bytes(out, bytes + copied, at - copied);
            text_append_char(out, '\n');
            length += at + 1 < size && bytes[at + 1] == '\n';
            copied = at + length;
        }
        line += code == '\n' || code == '\r';
        at += length;
    }
    text_append_bytes(out, bytes + copied, size - copied);
    text_end_line(out);
    return true;
}

static bool is_printable(uint32_t code) {
    bool is_control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    bool is_reserved = code == 0xfeff || code == 0xfffe || code == 0xffff;
    return code == '\n' || code == '\t' || (!is_control && !is_reserved);
}

static void append_escape(unsigned char byte, Text *out) {
    static const char digits[] = "0123456789abcdef";
    const char escape[] = {'\\', 'x', digits[byte >> 4], digits[byte & 15]};
    text_append_bytes(out, escape, sizeof escape);
}

void text_append_printable(Text *out, const char *bytes, size_t length) {
    size_t copied = 0;
    for (size_t at = 0; at < length;) {
        uint32_t code = 0;
        size_t size = utf8_decode(bytes + at, length - at, &code);
        if (size && is_printable(code)) {
            at += size;
            continue;
        }
        text_append_bytes(out, bytes + copied, at - copied);
        if (code != '\r' || at + 1 == length || bytes[at + 1] != '\n') {
            append_escape((unsigned char)bytes[at], out);
        }
        copied = ++at;
    }
    text_append_bytes(out, bytes + copied, length - copied);
}

json_t *json_printable(const char *text) {
    Text printable = {0};
    text_append_printable(&printable, text, strlen(text));
    json_t *string = json_string(text_string(&printable));
    text_free(&printable);
    return string;
}
