#include "common/auth/jwt.h"

#include <jwt-cpp/jwt.h>
#include <openssl/err.h>

using token_t = jwt::decoded_jwt<jwt::traits::kazuho_picojson>;

struct jwt_token {
    token_t decoded;
    std::string algorithm, key_id;
};

namespace {

constexpr double latest_expiry_s = 253402300799; // The end of the year 9999.
constexpr double clock_skew_s = 60;              // How far ahead of ours the issuer's clock may be.
constexpr size_t p256_signature_bytes = 64;

enum err refuse(const char *why) {
    return FAIL(ERR_UNAUTHENTICATED, "TOKEN_INVALID", "the token is not valid: %s", why);
}

enum err refuse_malformed() {
    return refuse("it is not a well-formed JWT");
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

auto verifier_for(const jwt_key &key) {
    auto verifier = jwt::verify();
    if (key.public_key == nullptr) {
        verifier.allow_algorithm(jwt::algorithm::hs256{key.secret});
        return verifier;
    }
    EVP_PKEY_up_ref(key.public_key);
    jwt::helper::evp_pkey_handle handle(key.public_key);
    if (EVP_PKEY_is_a(key.public_key, "RSA") == 1) {
        verifier.allow_algorithm(jwt::algorithm::rsa{handle, EVP_sha256, "RS256"});
    } else {
        verifier.allow_algorithm(jwt::algorithm::ecdsa{handle, EVP_sha256, "ES256", p256_signature_bytes});
    }
    return verifier;
}

enum err check_signature(const jwt_key &key, const token_t &token) {
    auto skip = [](const auto &, std::error_code &) {};
    std::error_code error;
    verifier_for(key)
        .with_claim("exp", skip)
        .with_claim("iat", skip)
        .with_claim("nbf", skip)
        .verify(token, error);
    if (error) {
        ERR_clear_error(); // Or the next TLS call on this thread would take it for its own.
        return refuse(key.public_key == nullptr ? "it is not signed with this deployment's key and HS256"
                                                : "it is not signed with the key set's key");
    }
    // RFC 7515: an issuer lists there the extensions that must be understood, and none is.
    if (key.public_key != nullptr && token.has_header_claim("crit")) {
        return refuse("its header has crit");
    }
    return ERR_OK;
}

// A text with a NUL is left out, since C would take it for a shorter one.
GStrv texts_of(const picojson::value &value) {
    g_autoptr(GStrvBuilder) texts = g_strv_builder_new();
    for (const auto &item :
         value.is<picojson::array>() ? value.get<picojson::array>() : picojson::array{value}) {
        if (item.is<std::string>() && item.get<std::string>().find('\0') == std::string::npos) {
            g_strv_builder_add(texts, item.get<std::string>().c_str());
        }
    }
    return g_strv_builder_end(texts);
}

enum err check_origin(const jwt_key &key, const token_t &token) {
    if (claim(token, "iss") != picojson::value(key.issuer)) {
        return refuse("its iss claim is not this deployment's issuer");
    }
    // Cognito's access tokens name their app in client_id, and have no aud unless the app asks for one.
    bool by_client = !token.has_audience() && claim(token, "token_use") == picojson::value("access");
    g_auto(GStrv) named = texts_of(claim(token, by_client ? "client_id" : "aud"));
    for (char **audience = named; *audience != nullptr; audience++) {
        if (g_strv_contains(key.audiences, *audience) != 0) {
            return ERR_OK;
        }
    }
    return refuse(by_client ? "it has no aud claim, and its client_id does not name this deployment"
                            : "its aud claim does not name this deployment");
}

std::string header_text(const token_t &token, const char *name) {
    picojson::value value =
        token.has_header_claim(name) ? token.get_header_claim(name).to_json() : picojson::value();
    return value.is<std::string>() ? value.get<std::string>() : "";
}

template <typename MakePem> EVP_PKEY *load_public_key(MakePem make_pem) {
    try {
        return EVP_PKEY_dup(jwt::helper::load_public_key_from_string(make_pem()).get());
    } catch (const std::exception &) {
        ERR_clear_error();
        return nullptr;
    }
}

} // namespace

enum err jwt_decode(const char *text, jwt_token **out) {
    try {
        token_t decoded = jwt::decode(text);
        std::string algorithm = header_text(decoded, "alg");
        std::string key_id = header_text(decoded, "kid");
        *out = new jwt_token{std::move(decoded), std::move(algorithm), std::move(key_id)};
        return ERR_OK;
    } catch (const std::exception &) {
        return refuse_malformed();
    }
}

void jwt_token_free(jwt_token *token) {
    delete token;
}

const char *jwt_algorithm(const jwt_token *token) {
    return token->algorithm.c_str();
}

const char *jwt_key_id(const jwt_token *token) {
    return token->key_id.c_str();
}

enum err jwt_verify(const jwt_key *key, const jwt_token *token, jwt_claims *out) {
    try {
        TRY(check_signature(*key, token->decoded));
        TRY(check_origin(*key, token->decoded));
        TRY(read_expiry(token->decoded, out->expire_s));
        return read_text(token->decoded, "sub", out->subject);
    } catch (const std::exception &) {
        return refuse_malformed();
    }
}

GStrv jwt_texts(const jwt_token *token, const char *name) {
    return token->decoded.has_payload_claim(name) ? texts_of(claim(token->decoded, name)) : nullptr;
}

char *jwt_sign(const jwt_key *key, const jwt_claims *claims, const char *role, const char *session_id) {
    auto token = jwt::create();
    token.set_type("JWT")
        .set_issuer(key->issuer)
        .set_audience(key->audiences[0])
        .set_subject(claims->subject)
        .set_payload_claim("role", picojson::value(role))
        .set_payload_claim("exp", picojson::value(claims->expire_s));
    if (*session_id != '\0') {
        token.set_payload_claim(JWT_SESSION_CLAIM, picojson::value(session_id));
    }
    return g_strdup(token.sign(jwt::algorithm::hs256{key->secret}).c_str());
}

char *jwt_sign_assertion(const jwt_assertion *assertion) {
    try {
        auto key = jwt::helper::load_private_key_from_string(assertion->private_key_pem);
        if (EVP_PKEY_is_a(key.get(), "RSA") != 1) {
            return nullptr;
        }
        auto now = std::chrono::system_clock::now();
        std::string token = jwt::create()
                                .set_type("JWT")
                                .set_key_id(assertion->key_id)
                                .set_issuer(assertion->issuer)
                                .set_audience(assertion->audience)
                                .set_payload_claim("scope", picojson::value(assertion->scope))
                                .set_issued_at(now)
                                .set_expires_at(now + std::chrono::hours(1))
                                .sign(jwt::algorithm::rsa{key, EVP_sha256, "RS256"});
        return g_strdup(token.c_str());
    } catch (const std::exception &) {
        ERR_clear_error();
        return nullptr;
    }
}

EVP_PKEY *jwt_rsa_key(const char *modulus, const char *exponent) {
    return load_public_key(
        [&] { return jwt::helper::create_public_key_from_rsa_components(modulus, exponent); });
}

EVP_PKEY *jwt_p256_key(const char *x, const char *y) {
    return load_public_key([&] { return jwt::helper::create_public_key_from_ec_components("P-256", x, y); });
}
