#include "common/rpc/standard.h"
#include "common/wire/wire.h"

#include <google/protobuf/descriptor.pb-c.h>
#include <grpc/reflection/v1alpha/reflection.pb-c.h>
#include <grpc/status.h>

typedef Google__Protobuf__FileDescriptorProto ProtoFile;
typedef Grpc__Reflection__V1__ServerReflectionRequest Request;
typedef Grpc__Reflection__V1__ServerReflectionResponse Response;
#define ASKS(what) GRPC__REFLECTION__V1__SERVER_REFLECTION_REQUEST__MESSAGE_REQUEST_##what
#define ANSWERS(what) GRPC__REFLECTION__V1__SERVER_REFLECTION_RESPONSE__MESSAGE_RESPONSE_##what

/* A FileDescriptorSet, built in by proto/CMakeLists.txt. */
extern const unsigned char proto_descriptors[];
extern const size_t proto_descriptors_size;

struct reflection {
    GPtrArray *services;
    struct arena arena;
    GHashTable *by_filename, *by_symbol; /* Of ProtoFile. The symbols are those at the top level. */
};

static void add_symbol(struct reflection *reflection, ProtoFile *file, const char *name) {
    g_hash_table_insert(reflection->by_symbol, arena_printf(&reflection->arena, "%s.%s", file->package, name),
                        file);
}

static void add_file(struct reflection *reflection, ProtoFile *file) {
    g_hash_table_insert(reflection->by_filename, file->name, file);
    for (size_t i = 0; i < file->n_message_type; i++) {
        add_symbol(reflection, file, file->message_type[i]->name);
    }
    for (size_t i = 0; i < file->n_enum_type; i++) {
        add_symbol(reflection, file, file->enum_type[i]->name);
    }
    for (size_t i = 0; i < file->n_service; i++) {
        add_symbol(reflection, file, file->service[i]->name);
    }
}

/* A method, a field or a nested type is in the file of whatever it is inside. */
static ProtoFile *find_symbol(const struct reflection *reflection, const char *symbol) {
    g_autofree char *name = g_strdup(symbol);
    ProtoFile *file = g_hash_table_lookup(reflection->by_symbol, name);
    for (char *dot = NULL; file == NULL && (dot = strrchr(name, '.')) != NULL;) {
        *dot = '\0';
        file = g_hash_table_lookup(reflection->by_symbol, name);
    }
    return file;
}

static void answer_error(struct arena *arena, grpc_status_code code, char *message, Response *response) {
    response->message_response_case = ANSWERS(ERROR_RESPONSE);
    response->error_response = wire_new(arena, &grpc__reflection__v1__error_response__descriptor);
    response->error_response->error_code = code;
    response->error_response->error_message = message;
}

/* The file first, then everything that it imports. */
static void answer_file(const struct reflection *reflection, struct arena *arena, ProtoFile *file,
                        Response *response) {
    if (file == NULL) {
        answer_error(arena, GRPC_STATUS_NOT_FOUND, "no such file or symbol", response);
        return;
    }
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    g_ptr_array_add(files, file);
    for (size_t i = 0; i < files->len; i++) {
        const ProtoFile *importer = files->pdata[i];
        for (size_t k = 0; k < importer->n_dependency; k++) {
            ProtoFile *imported = g_hash_table_lookup(reflection->by_filename, importer->dependency[k]);
            if (imported != NULL && !g_ptr_array_find(files, imported, NULL)) {
                g_ptr_array_add(files, imported);
            }
        }
    }
    Grpc__Reflection__V1__FileDescriptorResponse *packed =
        wire_new(arena, &grpc__reflection__v1__file_descriptor_response__descriptor);
    packed->n_file_descriptor_proto = files->len;
    packed->file_descriptor_proto = arena_array(arena, ProtobufCBinaryData, files->len);
    for (size_t i = 0; i < files->len; i++) {
        packed->file_descriptor_proto[i] = wire_pack(arena, files->pdata[i]);
    }
    response->message_response_case = ANSWERS(FILE_DESCRIPTOR_RESPONSE);
    response->file_descriptor_response = packed;
}

static void answer_services(const struct reflection *reflection, struct arena *arena, Response *response) {
    Grpc__Reflection__V1__ListServiceResponse *list =
        wire_new(arena, &grpc__reflection__v1__list_service_response__descriptor);
    list->n_service = reflection->services->len;
    list->service = arena_array(arena, Grpc__Reflection__V1__ServiceResponse *, list->n_service);
    for (size_t i = 0; i < list->n_service; i++) {
        list->service[i] = wire_new(arena, &grpc__reflection__v1__service_response__descriptor);
        list->service[i]->name = reflection->services->pdata[i];
    }
    response->message_response_case = ANSWERS(LIST_SERVICES_RESPONSE);
    response->list_services_response = list;
}

static enum err on_request(struct rpc_stream *stream, const void *message) {
    const struct reflection *reflection = rpc_stream_context(stream);
    const Request *request = message;
    g_auto(Arena) arena = {0};
    Response response = GRPC__REFLECTION__V1__SERVER_REFLECTION_RESPONSE__INIT;
    response.valid_host = request->host;
    response.original_request = (Request *)request;

    switch (request->message_request_case) {
    case ASKS(FILE_BY_FILENAME):
        answer_file(reflection, &arena,
                    g_hash_table_lookup(reflection->by_filename, request->file_by_filename), &response);
        break;
    case ASKS(FILE_CONTAINING_SYMBOL):
        answer_file(reflection, &arena, find_symbol(reflection, request->file_containing_symbol), &response);
        break;
    case ASKS(LIST_SERVICES): answer_services(reflection, &arena, &response); break;
    default:                  answer_error(&arena, GRPC_STATUS_UNIMPLEMENTED, "extensions cannot be looked up", &response);
    }
    rpc_stream_send(stream, &response);
    return ERR_OK;
}

static void on_half_close(struct rpc_stream *stream) {
    rpc_stream_finish(stream, ERR_OK);
}

static const struct rpc_stream_handlers handlers = {.on_message = on_request, .on_half_close = on_half_close};
static const struct rpc_method methods[] = {
    {"ServerReflectionInfo", .stream = &handlers, .streams_requests = true, .is_routine = true},
    {0},
};

struct reflection *reflection_new(struct rpc_server *server) {
    struct reflection *reflection = g_new(struct reflection, 1);
    *reflection = (struct reflection){
        .services = rpc_server_services(server),
        .by_filename = g_hash_table_new(g_str_hash, g_str_equal),
        .by_symbol = g_hash_table_new(g_str_hash, g_str_equal),
    };
    Google__Protobuf__FileDescriptorSet *set =
        wire_unpack(&reflection->arena, &google__protobuf__file_descriptor_set__descriptor, proto_descriptors,
                    proto_descriptors_size);
    for (size_t i = 0; i < set->n_file; i++) {
        add_file(reflection, set->file[i]);
    }
    struct rpc_routes routes = {&grpc__reflection__v1__server_reflection__descriptor, methods,
                                .context = reflection};
    rpc_server_add(server, &routes);
    routes.service = &grpc__reflection__v1alpha__server_reflection__descriptor;
    rpc_server_add(server, &routes);
    return reflection;
}

void reflection_free(struct reflection *reflection) {
    g_hash_table_unref(reflection->by_filename);
    g_hash_table_unref(reflection->by_symbol);
    arena_clear(&reflection->arena);
    g_free(reflection);
}
