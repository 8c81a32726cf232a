"""Writes to Kafka through librdkafka, for histories that would take too long to live through."""

import ctypes
from ctypes import c_size_t, c_void_p

from support.programs import BUILD
from support.waiting import PATIENCE_S

PRODUCER, COPY_VALUE = 0, 2


def produce(brokers, topic_name, partition, values):
    """Returns when Kafka has them."""
    kafka = ctypes.CDLL(str(BUILD / "deps/main/lib/librdkafka.so"))
    for function in (kafka.rd_kafka_conf_new, kafka.rd_kafka_new, kafka.rd_kafka_topic_new):
        function.restype = c_void_p
    why = ctypes.create_string_buffer(256)
    why_size = c_size_t(len(why))

    conf = c_void_p(kafka.rd_kafka_conf_new())
    for name, value in {"bootstrap.servers": brokers, "enable.idempotence": "true"}.items():
        assert kafka.rd_kafka_conf_set(conf, name.encode(), value.encode(), why, why_size) == 0, why.value
    client = c_void_p(kafka.rd_kafka_new(PRODUCER, conf, why, why_size))
    topic = c_void_p(kafka.rd_kafka_topic_new(client, topic_name.encode(), None))
    try:
        for value in values:
            payload, key = (value, c_size_t(len(value))), (None, c_size_t(0))
            assert kafka.rd_kafka_produce(topic, partition, COPY_VALUE, *payload, *key, None) == 0
        assert kafka.rd_kafka_flush(client, PATIENCE_S * 1000) == 0
    finally:
        kafka.rd_kafka_topic_destroy(topic)
        kafka.rd_kafka_destroy(client)
