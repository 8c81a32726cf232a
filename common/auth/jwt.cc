#include "common/auth/jwt.h"

#include <glib.h>
#include <jwt-cpp/jwt.h>

namespace {

using token_t = jwt::decoded_jwt<jwt::traits::kazuho_picojson>;

constexpr double latest_expiry_s = 253402300799; // The end of the year 9999.
constexpr double clock_skew_s = 60;              // How far ahead of ours the issuer's clock may be.

enum err refuse(const char *why) {
    return FAIL(ERR_UNAUTHENTICATED, "TOKEN_INVALID", "the token is not valid: %s", why);
}

picojson::value claim(const token_t &token, const char *name) {
    return token.has_payload_claim(name) ? token.get_payload_claim(name).to_json() : picojson::value();
}

template <size_t size> enum err read_text(const token_t &token, const char *name, char (&out)[size]) {
    picojson::value value = claim(token, name);
    // A NUL would cut the text short, and make two subjects one.
    if (!value.is<std::string>() || g_strlcpy(out, value.get<std::string>().c_str(), size) >= size ||
        value.get<std::string>() != out) {
        return FAIL(ERR_UNAUTHENTICATED, "TOKEN_INVALID",
                    "the token needs a %s claim: text of at most %zu bytes", name, size - 1);
    }
    return ERR_OK;
}

// jwt-cpp accepts a token without exp, and overflows on a distant one, so the times are checked here.
enum err read_expiry(const token_t &token, int64_t &out) {
    double now_s = static_cast<double>(g_get_real_time()) / G_USEC_PER_SEC;
    picojson::value expiry = claim(token, "exp");
    picojson::value not_before = claim(token, "nbf");
    if (!expiry.is<double>()) {
        return refuse("it needs an exp claim");
    }
    if (expiry.get<double>() <= now_s) {
        return FAIL(ERR_UNAUTHENTICATED, "TOKEN_EXPIRED", "the token has expired");
    }
    if (not_before.is<double>() && not_before.get<double>() > now_s + clock_skew_s) {
        return refuse("its nbf claim is in the future");
    }
    out = static_cast<int64_t>(std::min(expiry.get<double>(), latest_expiry_s));
    return ERR_OK;
}

enum err check_origin(const jwt_key &key, const token_t &token) {
    auto skip = [](const auto &, std::error_code &) {};
    std::error_code error;
    jwt::verify()
        .allow_algorithm(jwt::algorithm::hs256{key.secret})
        .with_claim("exp", skip)
        .with_claim("iat", skip)
        .with_claim("nbf", skip)
        .verify(token, error);
    if (error) {
        return refuse("it is not signed with this deployment's key and HS256");
    }
    if (claim(token, "iss") != picojson::value(key.issuer)) {
        return refuse("its iss claim is not this deployment's issuer");
    }
    if (!token.has_audience() || !token.get_audience().contains(key.audience)) {
        return refuse("its aud claim does not name this deployment");
    }
    return ERR_OK;
}

} // namespace

enum err jwt_verify(const jwt_key *key, const char *token, jwt_claims *out) {
    try {
        token_t decoded = jwt::decode(token);
        TRY(check_origin(*key, decoded));
        TRY(read_expiry(decoded, out->expire_s));
        TRY(read_text(decoded, "sub", out->subject));
        return read_text(decoded, "role", out->role);
    } catch (const std::exception &) {
        return refuse("it is not a well-formed JWT");
    }
}

char *jwt_sign(const jwt_key *key, const jwt_claims *claims) {
    std::string token = jwt::create()
                            .set_type("JWT")
                            .set_issuer(key->issuer)
                            .set_audience(key->audience)
                            .set_subject(claims->subject)
                            .set_payload_claim("role", picojson::value(claims->role))
                            .set_payload_claim("exp", picojson::value(claims->expire_s))
                            .sign(jwt::algorithm::hs256{key->secret});
    return g_strdup(token.c_str());
}
