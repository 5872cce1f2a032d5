#include "compiler/lang/format.h"

#include <math.h>
#include <string.h>

#include "base/unicode.h"

enum {
    LARGEST_FIELD = 10000,
};

typedef struct {
    char fill;
    char align;
    char sign;
    long width;
    long precision; /* -1 if absent */
    char type;
} Specification;

static char take_one_of(const char **next, const char *set) {
    return **next && strchr(set, **next) ? *(*next)++ : '\0';
}

static long take_count(const char **next) {
    char *end = NULL;
    long count = **next >= '0' && **next <= '9' ? strtol(*next, &end, 10) : -1;
    *next = end ? end : *next;
    return count;
}

static bool parse(const char *format, Value value, Specification *parsed, Error *error) {
    const char *next = format;
    *parsed = (Specification){.precision = -1};
    if (*next && next[1] && strchr("<>^", next[1])) {
        parsed->fill = *next++;
    }
    parsed->align = take_one_of(&next, "<>^");
    parsed->sign = value.kind == VALUE_STRING ? '\0' : take_one_of(&next, "+- ");
    if (take_one_of(&next, "0") && !parsed->fill) {
        parsed->fill = '0';
        parsed->align = parsed->align || value.kind == VALUE_STRING ? parsed->align : '=';
    }
    parsed->width = take_count(&next);
    bool has_point = take_one_of(&next, ".");
    parsed->precision = has_point ? take_count(&next) : -1;
    parsed->type = take_one_of(&next, value.kind == VALUE_STRING  ? "s"
                                      : value.kind == VALUE_FLOAT ? "efg%"
                                                                  : "defg%");
    bool takes_precision = value.kind == VALUE_STRING || (parsed->type && parsed->type != 'd');
    if (*next || (has_point && (parsed->precision < 0 || !takes_precision)) ||
        parsed->width > LARGEST_FIELD || parsed->precision > LARGEST_FIELD) {
        return error_raise(error, "ValueError", "fusec does not support the format '%s' for a %s",
                           format, value_kind_name(value.kind));
    }
    return true;
}

static void append_padded(const Specification *specification, char default_align, const char *sign,
                          const Text *body, Text *out) {
    long padding = specification->width - (long)strlen(sign);
    for (size_t i = 0; i < body->length; i++) {
        padding -= utf8_starts_character(body->bytes[i]);
    }
    char align = specification->align ? specification->align : default_align;
    char fill = specification->fill ? specification->fill : ' ';
    long before = align == '<' ? 0 : align == '^' ? padding / 2 : padding;
    text_append(out, align == '=' ? sign : "");
    for (long i = 0; i < before; i++) {
        text_append_char(out, fill);
    }
    text_format(out, "%s%s", align == '=' ? "" : sign, text_string(body));
    for (long i = before; i < padding; i++) {
        text_append_char(out, fill);
    }
}

static void append_magnitude(double magnitude, const Specification *specification, Text *out) {
    int precision = specification->precision < 0 ? 6 : (int)specification->precision;
    switch (specification->type) {
    case 'e':
        text_format(out, "%.*e", precision, magnitude);
        break;
    case 'f':
        text_format(out, "%.*f", precision, magnitude);
        break;
    case 'g':
        text_format(out, "%.*g", precision, magnitude);
        break;
    case '%':
        text_format(out, "%.*f%%", precision, magnitude * 100);
        break;
    default:
        text_append_double(out, magnitude);
    }
}

bool format_number(Value number, const char *format, Text *out, Error *error) {
    if (number.kind == VALUE_BOOL && !*format) {
        text_append(out, number.integer ? "True" : "False");
        return true;
    }
    Specification specification;
    if (!parse(format, number, &specification, error)) {
        return false;
    }
    double real = scalar_real(value_scalar(number));
    bool negative = signbit(real) && !isnan(real);
    Text body = {0};
    if (number.kind != VALUE_FLOAT && (!specification.type || specification.type == 'd')) {
        unsigned long long bits = (unsigned long long)number.integer;
        text_format(&body, "%llu", negative ? 0 - bits : bits);
    } else {
        append_magnitude(fabs(real), &specification, &body);
    }
    char sign[] = {negative ? '-' : specification.sign == '-' ? '\0' : specification.sign, '\0'};
    append_padded(&specification, '>', sign, &body, out);
    text_free(&body);
    return true;
}

bool format_string(const char *string, const char *format, Text *out, Error *error) {
    Specification specification;
    if (!parse(format, value_of_kind(VALUE_STRING), &specification, error)) {
        return false;
    }
    Text body = {0};
    for (long kept = 0; *string; string++) {
        if (utf8_starts_character(*string) && kept++ == specification.precision) {
            break;
        }
        text_append_char(&body, *string);
    }
    append_padded(&specification, '<', "", &body, out);
    text_free(&body);
    return true;
}

void format_quoted(const char *string, Text *out) {
    static const char escaped[] = "\\\n\r\t";
    char quote = strchr(string, '\'') && !strchr(string, '"') ? '"' : '\'';
    text_append_char(out, quote);
    for (; *string; string++) {
        const char *escape = strchr(escaped, *string);
        if (escape || *string == quote) {
            text_format(out, "\\%c", escape ? "\\nrt"[escape - escaped] : quote);
        } else if ((unsigned char)*string < ' ' || *string == 0x7f) {
            text_format(out, "\\x%02x", (unsigned)*string);
        } else {
            text_append_char(out, *string);
        }
    }
    text_append_char(out, quote);
}
