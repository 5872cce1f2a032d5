#include "harness/case/document.h"

#include <string.h>
#include <yaml.h>

#include "base/file.h"
#include "base/map.h"
#include "harness/case/encoding.h"
#include "harness/case/limits.h"

/* A size with the aliases written out. */
typedef struct {
    size_t nodes;
    size_t bytes;
} Weight;

typedef struct {
    Node node;
    Weight weight;
    int height;
} Anchor;

typedef struct {
    yaml_parser_t yaml;
    yaml_event_t event;
    const char *bytes;
    const char *text; /* see outline_of */
    const char *file;
    const char *line; /* a cursor into `text` that only moves forward */
    int line_number;
    Arena *arena;
    Map anchors;
    Weight weight;
    int deepest;
    Error *error;
} Parser;

typedef ARRAY(Node) Nodes;

static Location place_of(const Parser *parser, yaml_mark_t mark) {
    return (Location){parser->file, (int)mark.line + 1, (int)mark.column + 1};
}

static const char *seek_line(Parser *parser, int number) {
    for (; parser->line_number < number && *parser->line; parser->line_number++) {
        parser->line = line_next(parser->line);
    }
    return parser->line;
}

static bool report_bad_character(const Parser *parser) {
    Location where = {parser->file, 1, 1};
    for (size_t i = 0; i < parser->yaml.problem_offset; i++) {
        where.line += parser->bytes[i] == '\n';
        where.column = parser->bytes[i] == '\n' ? 1 : where.column + 1;
    }
    return error_at(parser->error, where,
                    "not valid YAML: %s\nif the file is in another encoding, save it as UTF-8",
                    parser->yaml.problem);
}

static bool report_syntax_error(Parser *parser) {
    const yaml_parser_t *yaml = &parser->yaml;
    Location where = place_of(parser, yaml->problem_mark);
    if (yaml->error == YAML_READER_ERROR) {
        return report_bad_character(parser);
    }
    const char *line = seek_line(parser, where.line);
    if (line[strspn(line, " ")] == '\t') {
        return error_at(parser->error, where, "YAML is indented with spaces, but this is a tab");
    }
    const char *problem = yaml->problem ? yaml->problem : "out of memory";
    const char *hint = "";
    if (string_starts_with(parser->text, "```")) {
        hint = "\nthe file starts with a Markdown fence; remove it";
    } else if (memmem(parser->text, (size_t)(line_next(line) - parser->text), "\xc2\xa0", 2)) {
        hint = "\na no-break space (U+00A0) on this line or above may stand where a space should";
    } else if (string_starts_with(problem, "mapping values")) {
        hint = "\ncheck the indentation, and put any text that holds ': ' in quotes";
    }
    return error_at(parser->error, where, "not valid YAML: %s%s%s%s", problem,
                    yaml->context ? " " : "", yaml->context ? yaml->context : "", hint);
}

static bool advance(Parser *parser) {
    yaml_event_delete(&parser->event);
    return yaml_parser_parse(&parser->yaml, &parser->event) || report_syntax_error(parser);
}

static bool read_scalar(Parser *parser, Node *node) {
    const char *text = (const char *)parser->event.data.scalar.value;
    if (strlen(text) != parser->event.data.scalar.length) {
        return error_at(parser->error, node->where, "text cannot hold a NUL character");
    }
    node->text = arena_string(parser->arena, text);
    node->is_plain = parser->event.data.scalar.plain_implicit;
    node->is_block = parser->event.data.scalar.style == YAML_LITERAL_SCALAR_STYLE;
    if (node->is_block) {
        size_t blank_lines = strspn(text, "\n");
        node->where.line++;
        const char *line = seek_line(parser, node->where.line + (int)blank_lines);
        node->where.column = 1 + (int)strspn(line, " ") - (int)strspn(text + blank_lines, " ");
    }
    return true;
}

static bool parse_node(Parser *parser, const char *key, int depth, Node *node);

static void keep_children(Parser *parser, Nodes *children, Node *node) {
    node->children.items =
        arena_copy(parser->arena, children->items, children->count * sizeof(Node));
    node->children.count = children->count;
    ARRAY_FREE(children);
}

static bool parse_list(Parser *parser, int depth, Node *node) {
    Nodes items = {0};
    bool ok = advance(parser);
    while (ok && parser->event.type != YAML_SEQUENCE_END_EVENT) {
        Node item = {0};
        ok = parse_node(parser, node->key, depth + 1, &item) && advance(parser);
        ARRAY_PUSH(&items, item);
    }
    keep_children(parser, &items, node);
    return ok;
}

/* Adds what `<<` names, unless the mapping has the key already. */
static bool merge_into(Parser *parser, const Node *source, Map *seen, Nodes *entries) {
    if (source->kind == NODE_SCALAR) {
        return error_at(parser->error, source->where, "'<<' takes a mapping or a list of them");
    }
    FOR_EACH(child, &source->children) {
        if (source->kind == NODE_LIST) {
            if (!merge_into(parser, child, seen, entries)) {
                return false;
            }
        } else if (!map_get_string(seen, child->key)) {
            map_put_string(seen, child->key, child);
            ARRAY_PUSH(entries, *child);
        }
    }
    return true;
}

static bool parse_entry(Parser *parser, int depth, Map *seen, Node *value) {
    Node *key = ARENA_NEW(parser->arena, Node);
    if (!parse_node(parser, "", depth + 1, key)) {
        return false;
    }
    if (key->kind != NODE_SCALAR) {
        return error_at(parser->error, key->where, "a key must be plain text");
    }
    const Node *earlier = map_get_string(seen, key->text);
    if (earlier) {
        return error_at(parser->error, key->where, "duplicate key '%s'; the first is on line %d",
                        key->text, earlier->where.line);
    }
    map_put_string(seen, key->text, key);
    bool ok = advance(parser) && parse_node(parser, key->text, depth + 1, value);
    value->key_where = key->where;
    return ok && advance(parser);
}

static bool parse_mapping(Parser *parser, int depth, Node *node) {
    Nodes entries = {0};
    Map seen = {0};
    Node merged = {.kind = NODE_LIST};
    bool ok = advance(parser);
    while (ok && parser->event.type != YAML_MAPPING_END_EVENT) {
        Node value = {0};
        ok = parse_entry(parser, depth, &seen, &value);
        if (ok && string_equal(value.key, "<<")) {
            merged = value;
        } else if (ok) {
            ARRAY_PUSH(&entries, value);
        }
    }
    ok = ok && merge_into(parser, &merged, &seen, &entries);
    if (ok && entries.count > MAX_YAML_KEYS) {
        ok = error_at(parser->error, node->where, "the mapping passes the limit of %d keys",
                      MAX_YAML_KEYS);
    }
    keep_children(parser, &entries, node);
    map_free(&seen);
    return ok;
}

static bool within_limits(Parser *parser, Location where, int depth, Weight added) {
    parser->weight.nodes += added.nodes;
    parser->weight.bytes += added.bytes;
    parser->deepest = depth > parser->deepest ? depth : parser->deepest;
    if (depth > MAX_YAML_DEPTH) {
        return error_at(parser->error, where, "the nesting is deeper than the limit of %d",
                        MAX_YAML_DEPTH);
    }
    if (parser->weight.bytes > MAX_YAML_TEXT_BYTES) {
        return error_at(parser->error, where,
                        "with its aliases written out, the file passes the limit of %d bytes",
                        MAX_YAML_TEXT_BYTES);
    }
    return parser->weight.nodes <= MAX_YAML_NODES ||
           error_at(parser->error, where,
                    "with its aliases written out, the file passes the limit of %d values",
                    MAX_YAML_NODES);
}

static bool parse_alias(Parser *parser, int depth, Node *node) {
    const char *name = (const char *)parser->event.data.alias.anchor;
    const Anchor *anchor = map_get_string(&parser->anchors, name);
    if (!anchor) {
        return error_at(parser->error, node->where, "no anchor '&%s' ends before this alias", name);
    }
    Node alias = *node;
    *node = anchor->node;
    node->key = alias.key;
    node->key_where = alias.key_where;
    return within_limits(parser, alias.where, depth + anchor->height, anchor->weight);
}

/* YAML would read `command: ! grep x` as `grep x`, and `!include a.py` as `a.py`. */
static bool refuse_tag(Parser *parser, const Node *node) {
    const yaml_event_t *event = &parser->event;
    const char *tag = (const char *)(node->kind == NODE_SCALAR ? event->data.scalar.tag
                                     : node->kind == NODE_LIST ? event->data.sequence_start.tag
                                                               : event->data.mapping_start.tag);
    return !tag || string_starts_with(tag, "tag:yaml.org,") ||
           error_at(parser->error, node->where,
                    "YAML takes '%.80s' for a tag, and would drop it; put text that starts with "
                    "'!' in quotes",
                    tag);
}

/* Starts on the node's first event, and ends on its last. */
static bool parse_node(Parser *parser, const char *key, int depth, Node *node) {
    const yaml_event_t *event = &parser->event;
    Location where = place_of(parser, event->start_mark);
    *node = (Node){.where = where, .key = key, .key_where = where};
    if (event->type == YAML_ALIAS_EVENT) {
        return parse_alias(parser, depth, node);
    }
    node->kind = event->type == YAML_SCALAR_EVENT           ? NODE_SCALAR
                 : event->type == YAML_SEQUENCE_START_EVENT ? NODE_LIST
                                                            : NODE_MAPPING;
    const yaml_char_t *label = node->kind == NODE_SCALAR ? event->data.scalar.anchor
                               : node->kind == NODE_LIST ? event->data.sequence_start.anchor
                                                         : event->data.mapping_start.anchor;
    const char *name = label ? arena_string(parser->arena, (const char *)label) : NULL;
    Weight before = parser->weight;
    Weight own = {1, node->kind == NODE_SCALAR ? event->data.scalar.length : 0};
    int deepest_before = parser->deepest;
    parser->deepest = depth;
    bool ok = within_limits(parser, where, depth, own) && refuse_tag(parser, node) &&
              (node->kind == NODE_SCALAR ? read_scalar(parser, node)
               : node->kind == NODE_LIST ? parse_list(parser, depth, node)
                                         : parse_mapping(parser, depth, node));
    if (ok && name) {
        Weight weight = {parser->weight.nodes - before.nodes, parser->weight.bytes - before.bytes};
        Anchor anchor = {*node, weight, parser->deepest - depth};
        map_put_string(&parser->anchors, name, arena_copy(parser->arena, &anchor, sizeof anchor));
    }
    parser->deepest = deepest_before > parser->deepest ? deepest_before : parser->deepest;
    return ok;
}

/* Empty documents, such as a closing `---` leaves, do not count. */
static bool parse_stream(Parser *parser, Node *root) {
    bool has_root = false;
    while (advance(parser)) {
        if (parser->event.type == YAML_STREAM_END_EVENT) {
            return true;
        }
        if (parser->event.type != YAML_DOCUMENT_START_EVENT) {
            continue;
        }
        Node node = {0};
        if (!advance(parser) || !parse_node(parser, "the file", 0, &node)) {
            return false;
        }
        if (!node_is_null(&node)) {
            if (has_root) {
                return error_at(parser->error, node.where, "a file holds only one YAML document");
            }
            has_root = true;
            *root = node;
        }
    }
    return false;
}

/* libyaml does not tell how far a block is indented, or what a faulty line holds. For that it is
 * enough to see the ASCII characters, which in UTF-16 stand between zeros. */
static const char *outline_of(const char *bytes, size_t size, Text *outline) {
    char line_end = memchr(bytes, '\n', size) ? '\n' : '\r';
    for (size_t i = 0; i < size; i++) {
        if (bytes[i]) {
            text_append_char(outline, (char)(bytes[i] == line_end ? '\n' : bytes[i]));
        }
    }
    return text_string(outline);
}

const Node *document_parse(const char *bytes, size_t size, const char *file, Arena *arena,
                           Error *error) {
    Parser parser = {
        .bytes = bytes, .file = file, .line_number = 1, .arena = arena, .error = error};
    if (!yaml_parser_initialize(&parser.yaml)) {
        error_set(error, "out of memory");
        return NULL;
    }
    Text outline = {0};
    parser.line = parser.text = outline_of(bytes, size, &outline);
    yaml_parser_set_input_string(&parser.yaml, (const unsigned char *)bytes, size);
    Node *root = ARENA_NEW(arena, Node);
    Location start = {file, 1, 1};
    *root = (Node){.kind = NODE_MAPPING, .where = start, .key = "the file", .key_where = start};
    bool ok = parse_stream(&parser, root);
    yaml_event_delete(&parser.event);
    yaml_parser_delete(&parser.yaml);
    map_free(&parser.anchors);
    text_free(&outline);
    return ok ? root : NULL;
}

const Node *document_read(const char *path, Arena *arena, Error *error) {
    Text text = {0};
    const Node *root = file_read(path, MAX_TEXT_FILE_BYTES, &text, error)
                           ? document_parse(text_string(&text), text.length, path, arena, error)
                           : NULL;
    text_free(&text);
    return root;
}

const Node *node_get(const Node *mapping, const char *key) {
    if (mapping && mapping->kind == NODE_MAPPING) {
        FOR_EACH(child, &mapping->children) {
            if (string_equal(child->key, key)) {
                return child;
            }
        }
    }
    return NULL;
}

bool node_is_null(const Node *node) {
    return node->kind == NODE_SCALAR && node->is_plain &&
           (!*node->text || string_equal(node->text, "~") || strcasecmp(node->text, "null") == 0);
}

Node node_string(const char *text) {
    return (Node){.kind = NODE_SCALAR, .key = "", .text = text};
}

Node node_plain(const char *text) {
    return (Node){.kind = NODE_SCALAR, .key = "", .text = text, .is_plain = true};
}

const Node *node_with_item(Arena *arena, const Node *list, size_t index, const Node *value) {
    Node *copy = ARENA_NEW(arena, Node);
    *copy = list ? *list : (Node){.kind = NODE_LIST, .key = ""};
    size_t count = copy->children.count;
    LIST_RESERVE(&copy->children, arena, count + 1);
    for (size_t i = 0; i < count; i++) {
        if (i != index || value) {
            *LIST_ADD(&copy->children) = i == index ? *value : list->children.items[i];
        }
    }
    if (index >= count && value) {
        *LIST_ADD(&copy->children) = *value;
    }
    return copy;
}

const Node *node_with(Arena *arena, const Node *mapping, const char *key, const Node *value) {
    static const Node empty = {.kind = NODE_MAPPING, .key = ""};
    mapping = mapping ? mapping : &empty;
    const Node *old = node_get(mapping, key);
    Node entry = value ? *value : empty;
    entry.key = key;
    size_t index = old ? (size_t)(old - mapping->children.items) : mapping->children.count;
    return node_with_item(arena, mapping, index, value ? &entry : NULL);
}
