/* Walks a message's bytes beside its descriptor, to see its text before protobuf-c does. */
#include "common/wire/wire.h"

#include <stdbool.h>

enum { MAX_DEPTH = 16 };

struct reader {
    const uint8_t *bytes;
    size_t left;
};

/* The fields on the way to the current one. */
struct path {
    const char *names[MAX_DEPTH + 1];
    size_t depth;
};

static bool read_varint(struct reader *reader, uint64_t *out) {
    *out = 0;
    for (unsigned shift = 0; shift < 64 && reader->left > 0; shift += 7) {
        uint8_t byte = *reader->bytes++;
        reader->left--;
        *out |= (uint64_t)(byte & 0x7f) << shift;
        if ((byte & 0x80) == 0) {
            return true;
        }
    }
    return false;
}

/* `payload` is left empty unless the field is length-prefixed. */
static bool read_field(struct reader *reader, unsigned *number, struct reader *payload) {
    uint64_t tag = 0;
    uint64_t size = 0;
    if (!read_varint(reader, &tag) || tag > UINT32_MAX) {
        return false;
    }
    *number = (unsigned)(tag >> 3);
    *payload = (struct reader){0};

    switch (tag & 7) {
    case PROTOBUF_C_WIRE_TYPE_VARINT: return read_varint(reader, &size);
    case PROTOBUF_C_WIRE_TYPE_64BIT:  size = 8; break;
    case PROTOBUF_C_WIRE_TYPE_32BIT:  size = 4; break;
    case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED:
        if (!read_varint(reader, &size)) {
            return false;
        }
        *payload = (struct reader){reader->bytes, size};
        break;
    default: return false;
    }
    if (size > reader->left) {
        return false;
    }
    reader->bytes += size;
    reader->left -= size;
    return true;
}

static enum err check_string(struct reader text, struct path *path) {
    bool too_long = text.left > WIRE_MAX_TEXT_BYTES;
    if (!too_long && g_utf8_validate_len((const char *)text.bytes, text.left, NULL)) {
        return ERR_OK;
    }
    path->names[path->depth] = NULL;
    g_autofree char *field = g_strjoinv(".", (char **)path->names);
    if (too_long) {
        return FAIL(ERR_INVALID, "INVALID_FIELD", "%s is %zu bytes long, and the limit is %d", field,
                    text.left, WIRE_MAX_TEXT_BYTES);
    }
    return FAIL(ERR_INVALID, "INVALID_FIELD", "%s must be UTF-8 without NUL", field);
}

static enum err check_message(const ProtobufCMessageDescriptor *type, struct reader reader,
                              struct path *path) {
    while (reader.left > 0) {
        unsigned number = 0;
        struct reader payload;
        if (!read_field(&reader, &number, &payload) || path->depth == MAX_DEPTH) {
            return FAIL(ERR_INVALID, "MALFORMED_MESSAGE", "the bytes are not a %s", type->name);
        }
        const ProtobufCFieldDescriptor *field = protobuf_c_message_descriptor_get_field(type, number);
        if (field == NULL || payload.left == 0) {
            continue;
        }
        path->names[path->depth++] = field->name;
        if (field->type == PROTOBUF_C_TYPE_STRING) {
            TRY(check_string(payload, path));
        } else if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
            TRY(check_message(field->descriptor, payload, path));
        }
        path->depth--;
    }
    return ERR_OK;
}

enum err wire_check_text(const ProtobufCMessageDescriptor *type, const uint8_t *bytes, size_t size) {
    return check_message(type, (struct reader){bytes, size}, &(struct path){0});
}
