/* Flagfall's one error type.
 *
 * The code says what the caller can do next. The reason, a stable word for programs, and the message, for
 * people, are kept per thread like errno: set by FAIL() and good until that thread fails again. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

#define MUST_USE __attribute__((warn_unused_result))

enum err {
    ERR_OK,
    ERR_INVALID, /* The input is wrong, and will stay wrong. */
    ERR_UNAUTHENTICATED,
    ERR_DENIED,
    ERR_NOT_FOUND,
    ERR_WRONG_STATE, /* It could work at another time. */
    ERR_STALE,       /* Lost a race: reload and retry. */
    ERR_EXHAUSTED,   /* A bound was reached: retry later. */
    ERR_UNAVAILABLE, /* Something that we depend on is away: retry later. */
    ERR_UNIMPLEMENTED,
    ERR_INTERNAL,
};

enum { ERR_REASON_SIZE = 48, ERR_MESSAGE_SIZE = 512 };

/* Describes a failure and yields its code: `return FAIL(ERR_INVALID, "BAD_SEATS", "seats is %d", n);`
 * The arguments may include err_reason() and err_message(), to add to a failure from further down. */
#define FAIL(code, ...) (err_describe(__VA_ARGS__), (enum err)(code))

/* Returns from the calling function if `call` fails. */
#define TRY(call)                                                                                            \
    do {                                                                                                     \
        enum err try_err = (call);                                                                           \
        if (try_err != ERR_OK) {                                                                             \
            return try_err;                                                                                  \
        }                                                                                                    \
    } while (0)

void err_describe(const char *reason, const char *format, ...) __attribute__((format(printf, 2, 3)));
const char *err_reason(void);
const char *err_message(void);

/* A failure in a form that can wait, or cross to another thread. */
struct failure {
    enum err err;
    char reason[ERR_REASON_SIZE];
    char message[ERR_MESSAGE_SIZE];
};

struct failure failure_capture(enum err err);
/* Makes it this thread's failure again, and returns its code. */
enum err failure_raise(const struct failure *failure);

#ifdef __cplusplus
}
#endif
