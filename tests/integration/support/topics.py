"""Reads a stack's Kafka topic from its start, through the toolchain's librdkafka."""

import ctypes
from ctypes import POINTER, c_char_p, c_int, c_int32, c_int64, c_size_t, c_void_p

from support.programs import BUILD
from support.waiting import wait_until

CONSUMER, OFFSET_BEGINNING, PARTITION_EOF = 1, -2, -191


class _Message(ctypes.Structure):
    """How rd_kafka_message_t begins."""

    _fields_ = (
        ("err", c_int),
        ("topic", c_void_p),
        ("partition", c_int32),
        ("value", c_void_p),
        ("size", c_size_t),
    )


_library = ctypes.CDLL(str(BUILD / "deps/main/lib/librdkafka.so"))


def _call(name, *arguments, returns=c_void_p):
    function = _library[f"rd_kafka_{name}"]
    function.restype = returns
    result = function(*arguments)
    return c_void_p(result) if returns is c_void_p else result


class Topic:
    def __init__(self, stack, name, partitions):
        conf = _call("conf_new")
        properties = {
            "bootstrap.servers": stack.endpoints["kafka"],
            "fetch.wait.max.ms": "100",
            "enable.partition.eof": "true",
            "log_level": "0",
        }
        for key, value in properties.items():
            assert _call("conf_set", conf, key.encode(), value.encode(), None, c_size_t(), returns=c_int) == 0
        self._client = _call("new", CONSUMER, conf, c_char_p(), c_size_t())
        self._topic = _call("topic_new", self._client, stack.topic(name).encode(), None)
        self._queue = _call("queue_new", self._client)
        self._partitions = range(partitions)
        self._unfinished = set(self._partitions)
        for partition in self._partitions:
            _call("consume_start_queue", self._topic, partition, c_int64(OFFSET_BEGINNING), self._queue)

    def new_records(self):
        """(partition, value) for each that has arrived since the last call."""
        while message := _call("consume_queue", self._queue, 0, returns=POINTER(_Message)):
            record = message.contents
            if record.err == 0:
                yield record.partition, ctypes.string_at(record.value, record.size)
            elif record.err == PARTITION_EOF:
                self._unfinished.discard(record.partition)
            _call("message_destroy", message)

    def records_to_end(self):
        """The same, once it has reached the end of every partition."""
        records = []
        wait_until(lambda: records.extend(self.new_records()) or not self._unfinished, "the topic's end")
        return records

    def close(self):
        for partition in self._partitions:
            _call("consume_stop", self._topic, partition)
        _call("queue_destroy", self._queue)
        _call("topic_destroy", self._topic)
        _call("destroy", self._client)
