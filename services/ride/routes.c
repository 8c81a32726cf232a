#include "services/ride/routes.h"

#include "services/ride/methods.h"

#include <flagfall/internal/v1/dispatch_service.pb-c.h>
#include <flagfall/internal/v1/session_service.pb-c.h>
#include <flagfall/v1/accounting_service.pb-c.h>
#include <flagfall/v1/case_service.pb-c.h>
#include <flagfall/v1/desk_service.pb-c.h>
#include <flagfall/v1/fleet_service.pb-c.h>
#include <flagfall/v1/link_service.pb-c.h>
#include <flagfall/v1/map_service.pb-c.h>
#include <flagfall/v1/notification_service.pb-c.h>
#include <flagfall/v1/overview_service.pb-c.h>
#include <flagfall/v1/payment_service.pb-c.h>
#include <flagfall/v1/people_service.pb-c.h>
#include <flagfall/v1/ride_service.pb-c.h>
#include <flagfall/v1/safety_service.pb-c.h>
#include <flagfall/v1/series_service.pb-c.h>
#include <flagfall/v1/server_service.pb-c.h>
#include <flagfall/v1/sign_in_service.pb-c.h>
#include <flagfall/v1/site_service.pb-c.h>
#include <flagfall/v1/tracker_service.pb-c.h>

#define RIDES (&flagfall__v1__ride_service__descriptor)
#define SERIES (&flagfall__v1__series_service__descriptor)
#define DESK (&flagfall__v1__desk_service__descriptor)
#define LINKS (&flagfall__v1__link_service__descriptor)
#define SITE (&flagfall__v1__site_service__descriptor)
#define FLEET (&flagfall__v1__fleet_service__descriptor)
#define MAP (&flagfall__v1__map_service__descriptor)
#define OVERVIEW (&flagfall__v1__overview_service__descriptor)
#define PAYMENTS (&flagfall__v1__payment_service__descriptor)
#define BOOKS (&flagfall__v1__accounting_service__descriptor)
#define PEOPLE (&flagfall__v1__people_service__descriptor)
#define CASES (&flagfall__v1__case_service__descriptor)
#define TRACKERS (&flagfall__v1__tracker_service__descriptor)
#define SIGN_IN (&flagfall__v1__sign_in_service__descriptor)
#define SAFETY (&flagfall__v1__safety_service__descriptor)
#define SERVER (&flagfall__v1__server_service__descriptor)
#define NOTIFY (&flagfall__v1__notification_service__descriptor)
#define DISPATCH (&flagfall__internal__v1__dispatch_service__descriptor)
#define SESSIONS (&flagfall__internal__v1__session_service__descriptor)

#define NO_TOKEN ROLE_NONE /* Its route is under /v1/public/. */
#define RIDER ROLE_RIDER
#define DRIVER ROLE_DRIVER
#define STAFF STAFF_ROLES
#define OPERATOR ROLE_OPERATOR
#define MATCHER ROLE_MATCHER
#define GATEWAY ROLE_GATEWAY

/* clang-format off */
#define SHARED .is_shared = true
#define ROUTINE .is_routine = true
#define ONLY(roles, ...) .reserved = {roles, {__VA_ARGS__}}
#define AS_ROW(service, name, handler, lane, ...) \
    {service, LANE_##lane, {{#name, .blocking = handle_##handler, .roles = __VA_ARGS__}}},
/* clang-format on */

static const struct route_row {
    const ProtobufCServiceDescriptor *service;
    enum lane lane;
    struct rpc_method methods[2]; /* One, and the end of the list. */
} table[] = {RIDE_METHODS(AS_ROW)};

void routes_add(struct rpc_server *server, struct context *context, struct lanes *lanes) {
    for (const struct route_row *row = table; row < table + G_N_ELEMENTS(table); row++) {
        rpc_server_add(server,
                       &(struct rpc_routes){row->service, row->methods, context, lanes_pool(lanes, row->lane),
                                            lanes_gate(lanes, row->lane)});
    }
}
