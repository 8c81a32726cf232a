/* OSRM's files are tar archives of its arrays as they are in memory. It promises nothing of them from one
 * release to the next, so only the pinned one's are read. test_router compares the result with its answers.
 */
#include "cli/travel-times/extract.h"

#include <zlib.h>

#define REFUSE(...) FAIL(ERR_INVALID, "BAD_OSRM_FILES", __VA_ARGS__)
#define MISMATCH() REFUSE("OSRM's files are damaged, or are not all of one map. Run osrm-extract again")

enum { OSRM_MAJOR = 26, OSRM_MINOR = 10 };
enum { TAR_BLOCK = 512, TAR_SIZE_AT = 124, TAR_SIZE_DIGITS = 12, PACKED_BITS = 22 };

struct osrm_turn {
    uint32_t from, to, id, weight;
    float distance_m;
    uint32_t tenths_s : 30, forward : 1, backward : 1;
};

struct osrm_node {
    uint32_t geometry : 31, is_forward : 1;
    uint32_t component : 31, is_tiny : 1;
    uint32_t annotation;
};

struct osrm_segment {
    struct {
        uint32_t node : 31, enabled : 1;
    } lanes[2];
    uint32_t vertices[2];
    uint16_t position : 15, is_startpoint : 1;
};

struct array {
    const void *items;
    size_t count;
};

struct extract {
    const char *base;
    GPtrArray *files;
    uint32_t checksum;
    struct array turns, nodes, segments, vertices, geometry_starts;
    struct array weights[2], durations[2]; /* Of each segment's two lanes, packed into bytes. */
};

static enum err map_file(struct extract *extract, const char *path, struct array *out) {
    g_autoptr(GError) error = NULL;
    GMappedFile *file = g_mapped_file_new(path, false, &error);
    if (file == NULL) {
        return REFUSE("%s. Give the name that osrm-routed takes, such as map.osrm", error->message);
    }
    g_ptr_array_add(extract->files, file);
    *out = (struct array){g_mapped_file_get_contents(file), g_mapped_file_get_length(file)};
    return ERR_OK;
}

/* Empty if there is none. */
static struct array find_member(struct array archive, const char *name) {
    for (size_t at = 0; at + TAR_BLOCK <= archive.count;) {
        const char *header = (const char *)archive.items + at;
        g_autofree char *digits = g_strndup(header + TAR_SIZE_AT, TAR_SIZE_DIGITS);
        size_t size = g_ascii_strtoull(digits, NULL, 8);
        at += TAR_BLOCK;
        if (size > archive.count - at) {
            break;
        }
        if (strcmp(header, name) == 0) {
            return (struct array){header + TAR_BLOCK, size};
        }
        at += (size + TAR_BLOCK - 1) / TAR_BLOCK * TAR_BLOCK;
    }
    return (struct array){0};
}

/* With no `member`, the file is a bare array. */
static enum err load(struct extract *extract, const char *suffix, const char *member, size_t item_size,
                     struct array *out) {
    g_autofree char *path = g_strconcat(extract->base, ".", suffix, NULL);
    struct array bytes = {0};
    TRY(map_file(extract, path, &bytes));
    if (member != NULL) {
        const uint8_t release[] = {'O', 'S', 'R', 'P', OSRM_MAJOR, OSRM_MINOR};
        struct array stamp = find_member(bytes, "osrm_fingerprint.meta");
        if (stamp.count < sizeof release || memcmp(stamp.items, release, sizeof release) != 0) {
            return REFUSE("%s was not made by OSRM %d.%d. Run the osrm-extract that comes with Flagfall",
                          path, OSRM_MAJOR, OSRM_MINOR);
        }
        bytes = find_member(bytes, member);
    }
    if (bytes.count == 0 || bytes.count % item_size != 0) {
        return REFUSE("%s is damaged, or its map has no roads that meet", path);
    }
    extract->checksum = (uint32_t)crc32_z(extract->checksum, bytes.items, bytes.count);
    *out = (struct array){bytes.items, bytes.count / item_size};
    return ERR_OK;
}

static enum err load_all(struct extract *in) {
    TRY(load(in, "ebg", "/common/edge_based_edge_list", sizeof(struct osrm_turn), &in->turns));
    TRY(load(in, "ebg_nodes", "/common/ebg_node_data/nodes", sizeof(struct osrm_node), &in->nodes));
    TRY(load(in, "fileIndex", NULL, sizeof(struct osrm_segment), &in->segments));
    TRY(load(in, "nbg_nodes", "/common/nbn_data/coordinates", sizeof(struct vertex), &in->vertices));
    TRY(load(in, "geometry", "/common/segment_data/index", sizeof(uint32_t), &in->geometry_starts));
    TRY(load(in, "geometry", "/common/segment_data/forward_weights/packed", 1, &in->weights[0]));
    TRY(load(in, "geometry", "/common/segment_data/reverse_weights/packed", 1, &in->weights[1]));
    TRY(load(in, "geometry", "/common/segment_data/forward_durations/packed", 1, &in->durations[0]));
    return load(in, "geometry", "/common/segment_data/reverse_durations/packed", 1, &in->durations[1]);
}

static uint32_t unpack(struct array packed, size_t index) {
    size_t bit = index * PACKED_BITS, byte = MIN(bit / 8, packed.count);
    uint32_t word = 0;
    memcpy(&word, (const uint8_t *)packed.items + byte, MIN(sizeof word, packed.count - byte));
    return (word >> bit % 8) & ((1U << PACKED_BITS) - 1);
}

/* A road's segments are kept by the vertex at which a lane leaves them. */
static road_cost cost_of_segments(const struct extract *in, size_t lane, size_t first, size_t end) {
    road_cost sum = 0;
    for (size_t i = first + (lane == 0); i < end + (lane == 0); i++) {
        sum += cost_from(unpack(in->weights[lane], i), unpack(in->durations[lane], i));
    }
    return sum;
}

static enum err add_segment(const struct extract *in, const struct osrm_segment *theirs, GArray *segments) {
    const struct osrm_node *nodes = in->nodes.items;
    uint32_t road = theirs->lanes[0].node;
    if (road >= in->nodes.count || nodes[road].geometry + (size_t)1 >= in->geometry_starts.count) {
        return MISMATCH();
    }
    const uint32_t *starts = (const uint32_t *)in->geometry_starts.items + nodes[road].geometry;
    size_t at = (size_t)starts[0] + theirs->position;
    if (at + 1 >= starts[1] || starts[1] > in->weights[0].count) {
        return MISMATCH();
    }
    struct segment ours = {
        .before = {cost_of_segments(in, 0, starts[0], at), 0},
        .island = nodes[road].is_tiny ? nodes[road].component + 1U : 0,
        .has_kerb = theirs->is_startpoint,
    };
    for (size_t i = 0; i < 2; i++) {
        bool enabled = theirs->lanes[i].enabled;
        if (theirs->vertices[i] >= in->vertices.count ||
            (enabled && theirs->lanes[i].node >= in->nodes.count)) {
            return MISMATCH();
        }
        ours.ends[i] = ((const struct vertex *)in->vertices.items)[theirs->vertices[i]];
        ours.nodes[i] = enabled ? theirs->lanes[i].node : NO_NODE;
        ours.own[i] = cost_of_segments(in, i, at, at + 1);
    }
    ours.before[1] = theirs->lanes[1].enabled ? cost_of_segments(in, 1, at + 1, starts[1] - 1) : 0;
    g_array_append_val(segments, ours);
    return ERR_OK;
}

/* On a map so small that OSRM finds only islands, it moves no point to another road. */
static void ensure_mainland(GArray *segments) {
    struct segment *first = (struct segment *)segments->data, *end = first + segments->len;
    for (const struct segment *segment = first; segment < end; segment++) {
        if (segment->island == 0) {
            return;
        }
    }
    for (struct segment *segment = first; segment < end; segment++) {
        segment->island = 0;
    }
}

struct turn {
    uint32_t from;
    struct link link;
};

static int by_origin(const void *left, const void *right) {
    uint32_t one = ((const struct turn *)left)->from, other = ((const struct turn *)right)->from;
    return (one > other) - (one < other);
}

/* osrm-partition rewrites the list, and can keep a turn at either of its ends. */
static enum err add_turns(const struct extract *in, struct link_lists *out) {
    g_autoptr(GArray) turns = g_array_new(false, false, sizeof(struct turn));
    const struct osrm_turn *first = in->turns.items;
    for (const struct osrm_turn *turn = first; turn < first + in->turns.count; turn++) {
        if (turn->from >= in->nodes.count || turn->to >= in->nodes.count) {
            return MISMATCH();
        }
        road_cost cost = cost_from(CLAMP(turn->weight, 1, INT32_MAX / 2), turn->tenths_s);
        if (turn->forward) {
            g_array_append_val(turns, ((struct turn){turn->from, {turn->to, cost}}));
        }
        if (turn->backward) {
            g_array_append_val(turns, ((struct turn){turn->to, {turn->from, cost}}));
        }
    }
    g_array_sort(turns, by_origin);
    for (size_t node = 0, i = 0; node < in->nodes.count; node++) {
        for (; i < turns->len && g_array_index(turns, struct turn, i).from == node; i++) {
            g_array_append_val(out->links, g_array_index(turns, struct turn, i).link);
        }
        link_lists_end_node(out);
    }
    return ERR_OK;
}

enum err extract_read(const char *base, struct network **out) {
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)g_mapped_file_unref);
    struct extract in = {.base = base, .files = files};
    TRY(load_all(&in));
    g_autoptr(Network) network = network_new();
    network->source = in.checksum;
    TRY(add_turns(&in, &network->turns));
    for (size_t i = 0; i < in.segments.count; i++) {
        TRY(add_segment(&in, (const struct osrm_segment *)in.segments.items + i, network->segments));
    }
    ensure_mainland(network->segments);
    *out = g_steal_pointer(&network);
    return ERR_OK;
}
