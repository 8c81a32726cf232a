#include "common/wire/wire.h"

void *wire_new(struct arena *arena, const ProtobufCMessageDescriptor *type) {
    void *message = arena_alloc(arena, type->sizeof_message);
    protobuf_c_message_init(type, message);
    return message;
}

static void *allocate(void *arena, size_t size) {
    return arena_alloc(arena, size);
}

static void leave_to_arena(G_GNUC_UNUSED void *arena, G_GNUC_UNUSED void *memory) {}

void *wire_unpack(struct arena *arena, const ProtobufCMessageDescriptor *type, const void *bytes,
                  size_t size) {
    if (!wire_is_well_formed(type, bytes, size)) {
        return NULL;
    }
    ProtobufCAllocator allocator = {.alloc = allocate, .free = leave_to_arena, .allocator_data = arena};
    return protobuf_c_message_unpack(type, &allocator, size, bytes);
}

ProtobufCBinaryData wire_pack(struct arena *arena, const void *message) {
    uint8_t *bytes = arena_alloc(arena, protobuf_c_message_get_packed_size(message));
    return (ProtobufCBinaryData){.len = protobuf_c_message_pack(message, bytes), .data = bytes};
}
