#include "base/unicode.h"

#include <errno.h>
#include <iconv.h>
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

/* Without a mark, the zero bytes of an ASCII first character give UTF-16 away. */
static const char *wide_encoding(const char *bytes, size_t size) {
    if (size >= 4 && memcmp(bytes, "\xff\xfe\0\0", 4) == 0) {
        return "UTF-32LE";
    }
    if (size >= 4 && memcmp(bytes, "\0\0\xfe\xff", 4) == 0) {
        return "UTF-32BE";
    }
    if (size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || (bytes[0] && !bytes[1]))) {
        return "UTF-16LE";
    }
    if (size >= 2 && (memcmp(bytes, "\xfe\xff", 2) == 0 || (!bytes[0] && bytes[1]))) {
        return "UTF-16BE";
    }
    return NULL;
}

static bool convert(const char *encoding, const char *bytes, size_t size, Text *out, Error *error) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) {
        /* errno does not tell the two apart. */
        return error_set(
            error,
            "the file is %s, and iconv either lacks that or is out of memory; save it as UTF-8",
            encoding);
    }
    char *next = (char *)bytes;
    bool ok = true;
    while (ok && size) {
        char chunk[4096];
        char *end = chunk;
        size_t room = sizeof chunk;
        ok = iconv(converter, &next, &size, &end, &room) != (size_t)-1 || errno == E2BIG;
        text_append_bytes(out, chunk, (size_t)(end - chunk));
    }
    iconv_close(converter);
    return ok || error_set(error, "the file starts as %s, but is not; save it as UTF-8", encoding);
}

static bool append_lines(const char *bytes, size_t size, Text *out, Error *error) {
    size_t at = size >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    size_t copied = at;
    int line = 1;
    while (at < size) {
        uint32_t code = 0;
        size_t length = utf8_decode(bytes + at, size - at, &code);
        if (!length || !code) {
            return error_at(error, (Location){.line = line},
                            "the byte 0x%02x is not UTF-8 text; save the file as UTF-8",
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

bool text_decode(const char *bytes, size_t size, Text *out, Error *error) {
    const char *encoding = wide_encoding(bytes, size);
    if (!encoding) {
        return append_lines(bytes, size, out, error);
    }
    Text narrow = {0};
    bool ok = convert(encoding, bytes, size, &narrow, error) &&
              append_lines(text_string(&narrow), narrow.length, out, error);
    text_free(&narrow);
    return ok;
}
