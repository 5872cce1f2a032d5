#include "harness/case/encoding.h"

#include <ctype.h>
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
