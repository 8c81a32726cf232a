#include "common/clients/kafka/kafka.h"

#include "common/base/worker.h"
#include "common/clients/kafka/trouble.h"
#include "common/runtime/health.h"
#include "common/runtime/libraries.h"

#include <stdatomic.h>

#define DEPENDENCY "Kafka"

enum { ADMIN_TIMEOUT_MS = 3000, CHECK_PERIOD_MS = 2000, RECHECK_PERIOD_MS = 200, USUAL_REPLICAS = 3 };
enum { DOZING_PERIOD_MS = 15000, FAILURES_PER_ADMIN = 3, MAX_PREFIX_BYTES = 100 };

/* In the order of the enum, and as librdkafka spells them. */
static const char *const sasl_names[] = {"none", "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", NULL};

#define FIELD(name) .offset = offsetof(struct kafka_settings, name)
const struct setting kafka_setting_rows[] = {
    {"kafka-brokers", SETTING_TEXT, FIELD(brokers), .fallback = "127.0.0.1:9092",
     .help = "Kafka's bootstrap brokers: host:port, with commas between."},
    {"kafka-prefix", SETTING_TEXT, FIELD(prefix), .fallback = "",
     .help = "Goes before the name of each topic and consumer group, so that deployments can share a Kafka."},
    {"kafka-partitions", SETTING_INTEGER, FIELD(partitions), .fallback = "8", .min = 1, .max = 1024,
     .help = "How many partitions a topic gets if Flagfall has to create it."},
    {"kafka-replicas", SETTING_INTEGER, FIELD(replicas), .fallback = "0", .min = 0, .max = 9,
     .help = "How many copies such a topic gets. 0 is one for each broker that is up then, to at most 3. "
             "With 3 or more, a record counts as written once two have it."},
    {"kafka-long-polls", SETTING_SWITCH, FIELD(long_polls),
     .help = "Consumers fetch each record as it comes, and otherwise ask seldom. It suits a small fleet."},
    {"kafka-sasl", SETTING_CHOICE, FIELD(sasl), .fallback = "none", .choices = sasl_names,
     .needs = {"kafka-user"}, .help = "How to log in to Kafka."},
    {"kafka-user", SETTING_TEXT, FIELD(user), .fallback = "", .needs = {"kafka-password"},
     .help = "The SASL user to be in Kafka."},
    {"kafka-password", SETTING_SECRET, FIELD(password), .fallback = "", .needs = {"kafka-sasl"},
     .help = "The password of kafka-user."},
    {"kafka-tls", SETTING_SWITCH, FIELD(tls),
     .help = "Reach Kafka by TLS. Each broker's certificate must be for its host."},
    {"kafka-ca-file", SETTING_FILE, FIELD(ca_file), .fallback = "", .needs = {"kafka-tls"},
     .help = "The authorities to trust for Kafka's certificates, as PEM. Without it, the public ones."},
    {"kafka-cert-file", SETTING_FILE, FIELD(cert_file), .fallback = "",
     .needs = {"kafka-key-file", "kafka-tls"}, .help = "A client certificate to show Kafka, as PEM."},
    {"kafka-key-file", SETTING_FILE, FIELD(key_file), .fallback = "", .needs = {"kafka-cert-file"},
     .help = "The key of kafka-cert-file, as unencrypted PEM."},
    {0},
};

/* A name, then its value. librdkafka ignores those that are for the other kind of client. */
static const char *const shared_properties[][2] = {
    {"client.id", "flagfall"},
    {"enable.metrics.push", "false"},
    {"allow.auto.create.topics", "false"}, /* The broker would make them with its own partition count. */
    {"reconnect.backoff.max.ms", "1000"},
    {"socket.nagle.disable", "true"},
    {"acks", "all"},
    /* A frozen broker closes nothing. By default a client would wait a minute for it. */
    {"socket.timeout.ms", "6000"},
    {"socket.connection.setup.timeout.ms", "3000"},
    {"topic.metadata.refresh.interval.ms", "3000"}, /* A consumer may start before its topic exists. */
    {"metadata.max.age.ms", "900000"},
    {"partitioner", "murmur2_random"}, /* As Java's clients do. */
    {"session.timeout.ms", "6000"},    /* The least that a broker allows by default. */
    {"heartbeat.interval.ms", "1000"},
};

/* Over a consumer group's own. */
static const char *const long_poll_properties[][2] = {
    {"fetch.min.bytes", "1"},
    {"fetch.wait.max.ms", "900"}, /* Any other request waits behind a fetch, and so then does a stop. */
    {"heartbeat.interval.ms", "2000"},
};

struct kafka {
    struct kafka_settings settings;
    rd_kafka_t *admin;
    int failures;                 /* Of the admin client, in a row. */
    struct kafka_trouble trouble; /* The admin client's, which stands for the others. */
    struct worker *checker;
    const struct kafka_topic *topics;
    size_t topic_count;
    char **names;                       /* Of the topics, with the prefix. */
    _Atomic int32_t partition_counts[]; /* One for each. */
};

int32_t kafka_partition_count(const struct kafka *kafka, size_t topic) {
    return kafka->partition_counts[topic];
}

const char *kafka_topic_name(const struct kafka *kafka, size_t topic) {
    return kafka->names[topic];
}

char *kafka_prefixed(const struct kafka *kafka, const char *name) {
    return g_strconcat(kafka->settings.prefix != NULL ? kafka->settings.prefix : "", name, NULL);
}

/* In an outage librdkafka repeats itself many times a second. The checker says it once. */
static void on_log(G_GNUC_UNUSED const rd_kafka_t *client, G_GNUC_UNUSED int level, const char *facility,
                   const char *text) {
    log_library(LOG_LEVEL_DEBUG, "librdkafka", facility, text);
}

static void on_admin_log(const rd_kafka_t *admin, int level, const char *facility, const char *text) {
    kafka_trouble_note(rd_kafka_opaque(admin), facility, text);
    on_log(admin, level, facility, text);
}

static void set_property(rd_kafka_conf_t *conf, const char *name, const char *value) {
    char why[256];
    if (rd_kafka_conf_set(conf, name, value, why, sizeof why) != RD_KAFKA_CONF_OK) {
        g_error("%s", why);
    }
}

static void set_security(rd_kafka_conf_t *conf, const struct kafka_settings *settings) {
    bool logs_in = settings->sasl != KAFKA_SASL_NONE;
    const char *const properties[][2] = {
        {"security.protocol",
         logs_in ? (settings->tls ? "sasl_ssl" : "sasl_plaintext") : (settings->tls ? "ssl" : "plaintext")},
        {"sasl.mechanisms", logs_in ? sasl_names[settings->sasl] : NULL},
        {"sasl.username", settings->user},
        {"sasl.password", settings->password},
        {"ssl.endpoint.identification.algorithm", "https"},
        {"ssl.ca.location", settings->ca_file},
        {"ssl.certificate.location", settings->cert_file},
        {"ssl.key.location", settings->key_file},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(properties); i++) {
        if (setting_has_text(properties[i][1])) {
            set_property(conf, properties[i][0], properties[i][1]);
        }
    }
}

rd_kafka_conf_t *kafka_conf(const struct kafka *kafka, const char *const *properties) {
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_log_cb(conf, on_log);
    set_property(conf, "bootstrap.servers", kafka->settings.brokers);
    set_security(conf, &kafka->settings);
    for (size_t i = 0; i < G_N_ELEMENTS(shared_properties); i++) {
        set_property(conf, shared_properties[i][0], shared_properties[i][1]);
    }
    bool is_in_group = false;
    for (; *properties != NULL; properties += 2) {
        g_autofree char *group =
            strcmp(properties[0], "group.id") == 0 ? kafka_prefixed(kafka, properties[1]) : NULL;
        set_property(conf, properties[0], group != NULL ? group : properties[1]);
        is_in_group |= group != NULL;
    }
    if (kafka->settings.long_polls) {
        set_property(conf, "topic.metadata.refresh.interval.ms", "60000");
        for (size_t i = 0; is_in_group && i < G_N_ELEMENTS(long_poll_properties); i++) {
            set_property(conf, long_poll_properties[i][0], long_poll_properties[i][1]);
        }
    }
    return conf;
}

bool kafka_subscribe(rd_kafka_t *consumer, const char *topic) {
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(list, topic, RD_KAFKA_PARTITION_UA);
    rd_kafka_resp_err_t error = rd_kafka_subscribe(consumer, list);
    rd_kafka_topic_partition_list_destroy(list);
    return error == RD_KAFKA_RESP_ERR_NO_ERROR;
}

static rd_kafka_resp_err_t creation_error(rd_kafka_event_t *event) {
    if (event == NULL) {
        return RD_KAFKA_RESP_ERR__TIMED_OUT;
    }
    if (rd_kafka_event_error(event) != RD_KAFKA_RESP_ERR_NO_ERROR) {
        return rd_kafka_event_error(event);
    }
    size_t count = 0;
    const rd_kafka_topic_result_t **results =
        rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(event), &count);
    return count == 1 ? rd_kafka_topic_result_error(results[0]) : RD_KAFKA_RESP_ERR__BAD_MSG;
}

/* Always a failure: the topic is ready only when a later check sees it. */
static enum err create_topic(struct kafka *kafka, size_t topic, int brokers) {
    /* The brokers' own default is one copy, however many they are. */
    int replicas =
        kafka->settings.replicas > 0 ? (int)kafka->settings.replicas : CLAMP(brokers, 1, USUAL_REPLICAS);
    const char *name = kafka->names[topic];
    char why[256];
    rd_kafka_NewTopic_t *request =
        rd_kafka_NewTopic_new(name, (int)kafka->settings.partitions, replicas, why, sizeof why);
    rd_kafka_NewTopic_set_config(request, "min.insync.replicas", replicas >= USUAL_REPLICAS ? "2" : "1");
    rd_kafka_NewTopic_set_config(request, "retention.ms", kafka->topics[topic].retention_ms);
    /* Only whole segments expire, and by default one stays open for a week. */
    rd_kafka_NewTopic_set_config(request, "segment.ms", "21600000");
    rd_kafka_queue_t *queue = rd_kafka_queue_new(kafka->admin);
    rd_kafka_CreateTopics(kafka->admin, &request, 1, NULL, queue);
    rd_kafka_event_t *event = rd_kafka_queue_poll(queue, ADMIN_TIMEOUT_MS);
    rd_kafka_resp_err_t error = creation_error(event);
    bool exists = error == RD_KAFKA_RESP_ERR_NO_ERROR || error == RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS;
    enum err err =
        FAIL(ERR_UNAVAILABLE, "KAFKA_UNAVAILABLE", "Kafka at %s lacks the topic %s: %s",
             kafka->settings.brokers, name, exists ? "it is being created" : rd_kafka_err2str(error));
    rd_kafka_event_destroy(event);
    rd_kafka_queue_destroy(queue);
    rd_kafka_NewTopic_destroy(request);
    return err;
}

static int32_t count_partitions(const rd_kafka_metadata_t *metadata, const char *topic) {
    for (int i = 0; i < metadata->topic_cnt; i++) {
        if (strcmp(metadata->topics[i].topic, topic) == 0) {
            return metadata->topics[i].partition_cnt;
        }
    }
    return 0;
}

/* A broker that wants TLS or a login does not say so. It hangs up. */
static const char *hint(const struct kafka_settings *settings, const char *cause) {
    if (strstr(cause, "Disconnected") == NULL) {
        return "";
    }
    if (settings->sasl == KAFKA_SASL_NONE) {
        return settings->tls ? ". Does it need kafka-sasl?" : ". Does it need kafka-tls or kafka-sasl?";
    }
    return settings->tls ? "" : ". Does it need kafka-tls?";
}

static enum err check_topics(struct kafka *kafka) {
    const rd_kafka_metadata_t *metadata = NULL;
    rd_kafka_resp_err_t error = rd_kafka_metadata(kafka->admin, true, NULL, &metadata, ADMIN_TIMEOUT_MS);
    if (error != RD_KAFKA_RESP_ERR_NO_ERROR) {
        g_autofree char *cause = kafka_trouble_describe(&kafka->trouble, rd_kafka_err2str(error));
        return FAIL(ERR_UNAVAILABLE, "KAFKA_UNAVAILABLE", "Kafka at %s is unavailable: %s%s",
                    kafka->settings.brokers, cause, hint(&kafka->settings, cause));
    }
    kafka_trouble_forget(&kafka->trouble);
    struct failure lack = {0};
    for (size_t i = 0; i < kafka->topic_count; i++) {
        int32_t count = count_partitions(metadata, kafka->names[i]);
        if (count > 0) {
            kafka->partition_counts[i] = count;
        } else {
            lack = failure_capture(create_topic(kafka, i, metadata->broker_cnt));
        }
    }
    rd_kafka_metadata_destroy(metadata);
    return failure_raise(&lack);
}

static enum err admin_new(struct kafka *kafka, rd_kafka_t **out) {
    rd_kafka_conf_t *conf = kafka_conf(kafka, (const char *[]){NULL});
    rd_kafka_conf_set_opaque(conf, &kafka->trouble);
    rd_kafka_conf_set_log_cb(conf, on_admin_log);
    kafka_trouble_explain_certificates(conf);
    return kafka_unlisted_client_new(RD_KAFKA_PRODUCER, conf, out);
}

/* Nothing can tell the admin client that Kafka is up and it is lost, so it starts afresh now and then. */
static void count_failure(struct kafka *kafka) {
    rd_kafka_t *fresh = NULL;
    if (++kafka->failures % FAILURES_PER_ADMIN == 0 && admin_new(kafka, &fresh) == ERR_OK) {
        rd_kafka_destroy(kafka->admin);
        kafka->admin = fresh;
    }
}

static int64_t check(void *context) {
    struct kafka *kafka = context;
    rd_kafka_poll(kafka->admin, 0);
    if (health_report(DEPENDENCY, check_topics(kafka)) != ERR_OK) {
        count_failure(kafka);
        return RECHECK_PERIOD_MS;
    }
    kafka->failures = 0;
    kafka_clients_rescue(kafka->settings.brokers);
    return CHECK_PERIOD_MS;
}

/* Kafka would refuse each topic, and the service would wait for them for ever. */
static enum err check_prefix(const char *prefix) {
    size_t length = strspn(prefix, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-");
    if (prefix[length] != '\0' || length > MAX_PREFIX_BYTES) {
        return FAIL(ERR_INVALID, "INVALID_SETTING",
                    "kafka-prefix must be at most %d letters, digits, dots, hyphens and underscores",
                    MAX_PREFIX_BYTES);
    }
    return ERR_OK;
}

enum err kafka_new(const struct kafka_settings *settings, const struct kafka_topic *topics,
                   size_t topic_count, struct kafka **out) {
    if (settings->prefix != NULL) {
        TRY(check_prefix(settings->prefix));
    }
    g_autofree struct kafka *kafka = g_malloc0(sizeof *kafka + topic_count * sizeof *kafka->partition_counts);
    *kafka = (struct kafka){.settings = *settings,
                            .trouble.mutex = PTHREAD_MUTEX_INITIALIZER,
                            .topics = topics,
                            .topic_count = topic_count};
    TRY(admin_new(kafka, &kafka->admin));

    kafka->names = g_new0(char *, topic_count + 1);
    for (size_t i = 0; i < topic_count; i++) {
        kafka->names[i] = kafka_prefixed(kafka, topics[i].name);
    }
    health_expect(DEPENDENCY);
    kafka->checker = worker_start_dozing("kafka-check", check, kafka, DOZING_PERIOD_MS);
    *out = g_steal_pointer(&kafka);
    return ERR_OK;
}

void kafka_free(struct kafka *kafka) {
    if (kafka != NULL) {
        worker_stop(kafka->checker);
        rd_kafka_destroy(kafka->admin);
        g_strfreev(kafka->names);
        g_free(kafka);
    }
}
