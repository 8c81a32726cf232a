#include "tests/soak/crowd/told.h"

#include "common/base/clock.h"

#include <inttypes.h>

static FILE *file;

void told_open(const char *path) {
    file = fopen(path, "w");
    if (file == NULL) {
        g_error("cannot write %s", path);
    }
}

void told_flush(void) {
    fflush(file);
}

static const char *or_empty(const char *text) {
    return text != NULL ? text : "";
}

/* "RIDE_STATE_ACCEPTED" is stored as "ACCEPTED". */
static const char *stored_name(const ProtobufCEnumDescriptor *type, unsigned value) {
    return strstr(protobuf_c_enum_descriptor_get_value(type, (int)value)->name, "STATE_") + strlen("STATE_");
}

void tell(struct told told, const Ride *ride) {
    if (ride != NULL) {
        told.ride_id = ride->ride_id;
        told.version = ride->version;
        told.state = ride->state;
        told.payment_state = ride->payment_state;
        told.driver_id = ride->driver != NULL ? ride->driver->driver_id : "";
        told.price = ride->fare != NULL && ride->fare->price != NULL ? ride->fare->price->minor_units : 0;
        told.bill = ride->final_price != NULL ? ride->final_price->minor_units : 0;
    }
    fprintf(file, "%" PRId64 "\t%s\t%s\t%d\t%s\t%" PRId64 "\t%s\t%s\t%s\t%" PRId64 "\t%" PRId64 "\t%s\n",
            clock_unix_ms(), told.what, or_empty(told.who), told.town, or_empty(told.ride_id), told.version,
            stored_name(&flagfall__v1__ride_state__descriptor, told.state),
            stored_name(&flagfall__v1__payment_state__descriptor, told.payment_state),
            or_empty(told.driver_id), told.price, told.bill, or_empty(told.detail));
}

void tell_surprise(const char *who, const char *ride_id, const char *call) {
    g_autofree char *detail = g_strdup_printf("%s ended %s: %s", call, err_reason(), err_message());
    tell((struct told){"surprise", who, ride_id, .detail = g_strdelimit(detail, "\t\n\\", ' ')}, NULL);
}
