#include "harness/case/encoding.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>

#include "base/file.h"

bool text_file_read(const char *path, size_t limit, Text *out, Error *error) {
    Text bytes = {0};
    bool ok = file_read(path, limit, &bytes, error);
    if (ok && !text_decode(text_string(&bytes), bytes.length, out, error)) {
        error->where.file = path;
        ok = false;
    }
    text_free(&bytes);
    return ok;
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

const char *line_next(const char *line) {
    const char *end = strchrnul(line, '\n');
    return *end ? end + 1 : end;
}

void text_append_indented(Text *out, const char *prefix, const char *lines) {
    for (const char *line = lines; *line; line = line_next(line)) {
        size_t length = strcspn(line, "\n");
        size_t prefix_length = strlen(prefix);
        while (!length && prefix_length && prefix[prefix_length - 1] == ' ') {
            prefix_length--;
        }
        text_append_bytes(out, prefix, prefix_length);
        text_append_bytes(out, line, length);
        text_append_char(out, '\n');
    }
}

size_t name_length(const char *text) {
    const unsigned char *bytes = (const unsigned char *)text;
    size_t length = 0;
    while (isalnum(bytes[length]) || bytes[length] == '_' || bytes[length] >= 0x80) {
        length++;
    }
    return isdigit(bytes[0]) ? 0 : length;
}
