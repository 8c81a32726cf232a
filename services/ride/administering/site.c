/* GetSite. */
#include "services/ride/context.h"
#include "services/ride/methods.h"
#include "services/ride/pricing/tariffs.h"
#include "services/ride/store/views.h"

#include <flagfall/v1/site_service.pb-c.h>

enum err handle_get_site(struct rpc_call *call) {
    const struct context *context = call->context;
    Flagfall__V1__Site *site = call->reply;
    site->name = (char *)context->site.name;
    site->phone = (char *)context->site.phone;
    site->locale = (char *)context->site.locale;
    site->time_zone = arena_text(call->arena, g_time_zone_get_identifier(context->zone));
    site->public_url = (char *)context->site.public_url;
    if (*context->site.oidc_issuer != '\0') {
        site->identity_provider = wire_new(call->arena, &flagfall__v1__identity_provider__descriptor);
        site->identity_provider->issuer = (char *)context->site.oidc_issuer;
        site->identity_provider->client_id = (char *)context->site.oidc_client_id;
        site->identity_provider->scope = (char *)context->site.oidc_scope;
        site->identity_provider->resource = (char *)context->site.oidc_resource;
    }
    const struct tariff *tariff = NULL;
    if (tariffs_current(context->tariffs, &tariff) == ERR_OK) {
        site->vehicle_types = view_vehicle_types(call->arena, tariff, &site->n_vehicle_types);
    }
    return ERR_OK;
}
