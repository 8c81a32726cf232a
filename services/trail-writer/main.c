#include "common/service/service.h"
#include "services/trail-writer/consumer.h"

static enum err run(struct service *service, const struct trail_settings *settings,
                    const struct kafka_settings *kafka_settings) {
    struct kafka *kafka = NULL;
    TRY(kafka_new(kafka_settings, &kafka));
    struct consumer *consumer = NULL;
    enum err err = consumer_start(settings, kafka, &consumer);
    struct failure ending = failure_capture(err == ERR_OK ? service_run(service) : err);
    consumer_stop(consumer);
    kafka_free(kafka);
    return failure_raise(&ending);
}

int main(int argc, char **argv) {
    struct trail_settings trails = {0};
    struct kafka_settings kafka = {0};
    const struct service_definition definition = {
        .name = "trail-writer",
        .summary = "Stores the path of each ride as Parquet, from the fixes in Kafka.",
        .listen = "127.0.0.1:7403",
        .metrics_listen = "127.0.0.1:9403",
        .tables = (const struct setting_table[]){{.rows = trail_setting_rows, .values = &trails},
                                                 {.rows = kafka_setting_rows, .values = &kafka},
                                                 {0}},
    };
    struct service *service = service_new(&definition, argc, argv);
    return service_exit(service, run(service, &trails, &kafka));
}
