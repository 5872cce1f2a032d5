/* Writes documents through libyaml, laid out as people write cases. */
#include <string.h>
#include <yaml.h>

#include "harness/case/field.h"

static int append_output(void *out, unsigned char *bytes, size_t size) {
    text_append_bytes(out, bytes, size);
    return 1;
}

static bool emit_scalar(yaml_emitter_t *emitter, const char *text, bool is_plain) {
    /* Text needs no quotes, unless it would then be read as something else. */
    Node bare = node_plain(text);
    bool is_safe = !node_is_null(&bare) && !scalar_flag(&bare, &(bool){0}) &&
                   !scalar_real(&bare, &(double){0}) && !string_equal(text, "None");

    yaml_event_t event;
    yaml_scalar_style_t style =
        strchr(text, '\n') ? YAML_LITERAL_SCALAR_STYLE : YAML_ANY_SCALAR_STYLE;
    return yaml_scalar_event_initialize(&event, NULL, NULL, (yaml_char_t *)text, -1,
                                        is_plain || is_safe, 1, style) &&
           yaml_emitter_emit(emitter, &event);
}

static bool emit_node(yaml_emitter_t *emitter, const Node *node, int depth) {
    if (node->kind == NODE_SCALAR) {
        return emit_scalar(emitter, node_is_null(node) ? "null" : node->text, node->is_plain);
    }
    bool is_mapping = node->kind == NODE_MAPPING;
    bool is_flow = depth > 1 || (!is_mapping && !string_equal(node->key, "calls"));
    yaml_event_t event;
    bool ok = is_mapping ? yaml_mapping_start_event_initialize(&event, NULL, NULL, 1,
                                                               is_flow ? YAML_FLOW_MAPPING_STYLE
                                                                       : YAML_BLOCK_MAPPING_STYLE)
                         : yaml_sequence_start_event_initialize(
                               &event, NULL, NULL, 1,
                               is_flow ? YAML_FLOW_SEQUENCE_STYLE : YAML_BLOCK_SEQUENCE_STYLE);
    ok = ok && yaml_emitter_emit(emitter, &event);
    FOR_EACH(child, &node->children) {
        ok = ok && (!is_mapping || emit_scalar(emitter, child->key, true)) &&
             emit_node(emitter, child, depth + 1);
    }
    ok = ok && (is_mapping ? yaml_mapping_end_event_initialize(&event)
                           : yaml_sequence_end_event_initialize(&event));
    return ok && yaml_emitter_emit(emitter, &event);
}

void document_write(const Node *mapping, Text *out) {
    yaml_emitter_t emitter;
    yaml_event_t event;
    if (!yaml_emitter_initialize(&emitter)) {
        return;
    }
    yaml_emitter_set_output(&emitter, append_output, out);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, 100);
    if (yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING) &&
        yaml_emitter_emit(&emitter, &event) &&
        yaml_document_start_event_initialize(&event, NULL, NULL, NULL, 1) &&
        yaml_emitter_emit(&emitter, &event) && emit_node(&emitter, mapping, 0) &&
        yaml_document_end_event_initialize(&event, 1) && yaml_emitter_emit(&emitter, &event)) {
        yaml_emitter_flush(&emitter);
    }
    yaml_emitter_delete(&emitter);
}
