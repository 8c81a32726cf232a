#include "domain/dispatch/crowd.h"

#include <math.h>

enum { TIME_TO_ANSWER_MS = 15000 };

static const double tile_deg = 0.005; /* About 500 m. */

/* Rides that agree in this can use nearly the same cars. */
struct likeness {
    int32_t north, east;
    uint32_t vehicle_kind, passengers, needs, is_ahead;
};

struct member {
    struct likeness likeness;
    int64_t seniority_ms;
    struct request *request;
};

static struct likeness likeness_of(const struct request *request) {
    uint32_t needs = 0;
    for (size_t i = 0; i < request->need_count; i++) {
        needs += request->needs[i];
    }
    return (struct likeness){
        .north = (int32_t)floor(request->pickup.lat_deg / tile_deg),
        .east = (int32_t)floor(request->pickup.lng_deg / tile_deg),
        .vehicle_kind = request->vehicle_kind,
        .passengers = request->passengers,
        .needs = needs,
        .is_ahead = request->pickup_ms != 0,
    };
}

static int by_likeness(const void *left, const void *right, G_GNUC_UNUSED void *context) {
    const struct member *one = left, *other = right;
    return memcmp(&one->likeness, &other->likeness, sizeof one->likeness);
}

static int by_seniority(const void *left, const void *right, G_GNUC_UNUSED void *context) {
    const struct member *one = left, *other = right;
    return (one->seniority_ms < other->seniority_ms) - (one->seniority_ms > other->seniority_ms);
}

/* An offer closes at the ride's deadline. A crowd always has rides that are seconds from theirs, and if those
 * came first, every car would get offers that nobody could answer in time. */
static bool is_running_out(const struct request *request, int64_t now_ms) {
    int64_t quarter_ms = (request->deadline_ms - request->booked_ms) / 4;
    return request->deadline_ms - now_ms < MIN(quarter_ms, TIME_TO_ANSWER_MS);
}

static void line_up(struct member *members, size_t count, int64_t now_ms) {
    for (struct member *member = members; member < members + count; member++) {
        struct request *request = member->request;
        request->in_crowd = count > CROWD_FRONT;
        request->gives_way = request->in_crowd && is_running_out(request, now_ms);
        member->seniority_ms = request_seniority_ms(request, now_ms);
    }
    g_sort_array(members, count, sizeof *members, by_seniority, NULL);
}

/* A ride behind the front may be able to use a car that the front cannot. So it is weighed when it is new,
 * and then in turns, of which a round has about as many as the front has rides. */
static bool has_turn(const struct dispatch_rules *rules, const struct request *request, size_t crowd_size,
                     int64_t now_ms) {
    int64_t period_ms = (int64_t)(crowd_size / CROWD_FRONT) * rules->tick_ms;
    return request->weighed_ms == 0 || now_ms - request->weighed_ms >= period_ms;
}

static int by_rank(const void *left, const void *right, void *now_ms) {
    return request_compare(*(struct request *const *)left, *(struct request *const *)right,
                           *(int64_t *)now_ms);
}

static int by_last_turn(const void *left, const void *right, G_GNUC_UNUSED void *context) {
    int64_t left_ms = (*(struct request *const *)left)->weighed_ms;
    int64_t right_ms = (*(struct request *const *)right)->weighed_ms;
    return (left_ms > right_ms) - (left_ms < right_ms);
}

/* Half of the room is for the most senior. The rest goes by turns, since those may wait an hour for a car
 * that never comes, and would keep every new ride out. */
static void keep_to_bound(GPtrArray *weighed, int64_t now_ms) {
    const size_t seniors = CROWD_MAX_WEIGHED / 2;
    if (weighed->len > CROWD_MAX_WEIGHED) {
        g_sort_array(weighed->pdata, weighed->len, sizeof(void *), by_rank, &now_ms);
        g_sort_array(weighed->pdata + seniors, weighed->len - seniors, sizeof(void *), by_last_turn, NULL);
        g_ptr_array_set_size(weighed, CROWD_MAX_WEIGHED);
    }
}

GPtrArray *crowd_thin(const struct dispatch_rules *rules, struct request *const *requests, size_t count,
                      int64_t now_ms, int64_t last_call_ms) {
    g_autofree struct member *members = g_new(struct member, count);
    for (size_t i = 0; i < count; i++) {
        members[i] = (struct member){.likeness = likeness_of(requests[i]), .request = requests[i]};
    }
    g_sort_array(members, count, sizeof *members, by_likeness, NULL);

    for (size_t first = 0, size = 0; first < count; first += size) {
        size = 1;
        while (first + size < count && by_likeness(&members[first], &members[first + size], NULL) == 0) {
            size++;
        }
        line_up(members + first, size, now_ms);
        for (size_t place = 0; place < size; place++) {
            struct request *request = members[first + place].request;
            request->at_front = request->in_crowd && place < CROWD_FRONT;
            bool is_last_call = request->deadline_ms - now_ms <= last_call_ms;
            request->in_line =
                place >= CROWD_FRONT && !is_last_call && !has_turn(rules, request, size, now_ms);
            request->widened |= is_last_call;
        }
    }

    GPtrArray *weighed = g_ptr_array_new();
    for (size_t i = 0; i < count; i++) {
        if (!requests[i]->in_line) {
            g_ptr_array_add(weighed, requests[i]);
        }
    }
    keep_to_bound(weighed, now_ms);
    for (size_t i = 0; i < weighed->len; i++) {
        ((struct request *)weighed->pdata[i])->weighed_ms = now_ms;
    }
    return weighed;
}
