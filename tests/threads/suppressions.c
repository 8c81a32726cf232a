/* What ThreadSanitizer should not report. It is built into each program, so that none needs an environment.
 *
 * The libraries below are not instrumented, and order their threads in ways that ThreadSanitizer cannot see.
 * So their own calls of malloc, memcpy and the like would look like races. called_from_lib hides only those
 * calls: Flagfall's code is still watched, even in their callbacks.
 *
 * The option ignore_noninstrumented_modules is no substitute. On Linux it hides Flagfall's memcpy too. */
const char *suppressions(void) __asm__("__tsan_default_suppressions");

const char *suppressions(void) {
    return
        /* gRPC's locks are futexes. */
        "called_from_lib:libgrpc.so\n"
        "called_from_lib:libgpr.so\n"

        /* gRPC calls these under its locks. S2 brings a second abseil, and a line must match only one
           library. */
        "called_from_lib:libstdc++.so\n"
        "called_from_lib:libssl.so\n"
        "called_from_lib:libcrypto.so\n"
        "called_from_lib:libcares.so\n"
        "called_from_lib:main/lib/*libabsl_cord.so\n"
        "called_from_lib:main/lib/*libabsl_cord_internal.so\n"
        "called_from_lib:main/lib/*libabsl_raw_hash_set.so\n"
        "called_from_lib:main/lib/*libabsl_status.so\n"
        "called_from_lib:main/lib/*libabsl_strings.so\n"

        /* librdkafka frees buffers and topics when an atomic count of their users reaches 0. */
        "called_from_lib:librdkafka.so\n"

        /* A descriptor that ThreadSanitizer did not see being made seems to race with whoever last had its
           number. Only one thread uses the metrics listener, or a folder listing. */
        "called_from_lib:libevent-2.1.so\n"
        "race:^g_dir_close$\n";
}
