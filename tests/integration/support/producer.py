"""Writes to Kafka through librdkafka, for histories that would take too long to live through."""

import contextlib
import ctypes
from ctypes import c_int64, c_size_t, c_void_p

from support.programs import BUILD
from support.waiting import PATIENCE_S

PRODUCER, COPY_VALUE, OFFSET_END, RESOURCE_TOPIC = 0, 2, -1, 2
TOPICS = ("location.pings", "ride.requests", "ride.events", "payment.events")


@contextlib.contextmanager
def _client(brokers):
    kafka = ctypes.CDLL(str(BUILD / "deps/main/lib/librdkafka.so"))
    makers = "conf_new new topic_new queue_new queue_poll DeleteRecords_new ConfigResource_new"
    for name in [*makers.split(), "topic_partition_list_new", "topic_partition_list_add"]:
        getattr(kafka, f"rd_kafka_{name}").restype = c_void_p
    why = ctypes.create_string_buffer(256)
    why_size = c_size_t(len(why))

    conf = c_void_p(kafka.rd_kafka_conf_new())
    for name, value in {"bootstrap.servers": brokers, "enable.idempotence": "true"}.items():
        assert kafka.rd_kafka_conf_set(conf, name.encode(), value.encode(), why, why_size) == 0, why.value
    client = c_void_p(kafka.rd_kafka_new(PRODUCER, conf, why, why_size))
    try:
        yield kafka, client
    finally:
        kafka.rd_kafka_destroy(client)


def partition_of(key, partitions):
    """As a gateway chooses one for a driver."""
    kafka = ctypes.CDLL(str(BUILD / "deps/main/lib/librdkafka.so"))
    size = c_size_t(len(key.encode()))
    return kafka.rd_kafka_msg_partitioner_murmur2(None, key.encode(), size, partitions, None, None)


def produce(stack, topic_name, partition, values):
    """Returns when Kafka has them."""
    with _client(stack.endpoints["kafka"]) as (kafka, client):
        topic = c_void_p(kafka.rd_kafka_topic_new(client, stack.topic(topic_name).encode(), None))
        try:
            for value in values:
                payload, key = (value, c_size_t(len(value))), (None, c_size_t(0))
                assert kafka.rd_kafka_produce(topic, partition, COPY_VALUE, *payload, *key, None) == 0
            assert kafka.rd_kafka_flush(client, PATIENCE_S * 1000) == 0
        finally:
            kafka.rd_kafka_topic_destroy(topic)


def drop_records(stack, topic_name, partition):
    """All that the partition has, as Kafka's retention would in time."""
    with _client(stack.endpoints["kafka"]) as (kafka, client):
        name, ends = stack.topic(topic_name).encode(), c_void_p(kafka.rd_kafka_topic_partition_list_new(1))
        kafka.rd_kafka_topic_partition_list_add(ends, name, partition)
        kafka.rd_kafka_topic_partition_list_set_offset(ends, name, partition, c_int64(OFFSET_END))
        request = c_void_p(kafka.rd_kafka_DeleteRecords_new(ends))
        queue = c_void_p(kafka.rd_kafka_queue_new(client))
        kafka.rd_kafka_DeleteRecords(client, ctypes.byref(request), c_size_t(1), None, queue)
        answer = c_void_p(kafka.rd_kafka_queue_poll(queue, PATIENCE_S * 1000))
        dropped = answer and kafka.rd_kafka_event_error(answer) == 0
        kafka.rd_kafka_event_destroy(answer)
        kafka.rd_kafka_queue_destroy(queue)
    assert dropped


def topic_settings(stack, topic_name):
    """As the broker describes them."""
    with _client(stack.endpoints["kafka"]) as (kafka, client):
        for name in ("DescribeConfigs_result_resources", "ConfigResource_configs"):
            getattr(kafka, f"rd_kafka_{name}").restype = ctypes.POINTER(c_void_p)
        name_of, value_of = kafka.rd_kafka_ConfigEntry_name, kafka.rd_kafka_ConfigEntry_value
        name_of.restype = value_of.restype = ctypes.c_char_p
        topic = c_void_p(kafka.rd_kafka_ConfigResource_new(RESOURCE_TOPIC, stack.topic(topic_name).encode()))
        queue, count = c_void_p(kafka.rd_kafka_queue_new(client)), c_size_t()
        kafka.rd_kafka_DescribeConfigs(client, ctypes.byref(topic), c_size_t(1), None, queue)
        answer = c_void_p(kafka.rd_kafka_queue_poll(queue, PATIENCE_S * 1000))
        assert answer and kafka.rd_kafka_event_error(answer) == 0
        described = kafka.rd_kafka_DescribeConfigs_result_resources(answer, ctypes.byref(count))[0]
        entries = kafka.rd_kafka_ConfigResource_configs(c_void_p(described), ctypes.byref(count))
        settings = {name_of(entry): value_of(entry) for entry in map(c_void_p, entries[: count.value])}
        kafka.rd_kafka_event_destroy(answer)
        kafka.rd_kafka_queue_destroy(queue)
    return settings


def delete_topics(stack):
    """All four. A broker that kept them would list them to each of its clients, again and again."""
    with _client(stack.endpoints["kafka"]) as (kafka, client):
        kafka.rd_kafka_DeleteTopic_new.restype = c_void_p
        requests = [kafka.rd_kafka_DeleteTopic_new(stack.topic(name).encode()) for name in TOPICS]
        queue = c_void_p(kafka.rd_kafka_queue_new(client))
        array = (c_void_p * len(requests))(*requests)
        kafka.rd_kafka_DeleteTopics(client, array, c_size_t(len(requests)), None, queue)
        kafka.rd_kafka_event_destroy(c_void_p(kafka.rd_kafka_queue_poll(queue, PATIENCE_S * 1000)))
        kafka.rd_kafka_queue_destroy(queue)
