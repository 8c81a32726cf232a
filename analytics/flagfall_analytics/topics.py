"""Flagfall's Kafka topics, as streaming frames."""

from dataclasses import dataclass

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as sql
from pyspark.sql.protobuf.functions import from_protobuf

# One record from the far future would move the watermark there, and all that followed would count as late.
CLOCK_SKEW_MS = 120_000


def is_place(lat_deg: Column, lng_deg: Column) -> Column:
    return (sql.abs(lat_deg) <= 90) & (sql.abs(lng_deg) <= 180)


@dataclass(frozen=True)
class Topics:
    spark: SparkSession
    brokers: str
    prefix: str
    client_properties: dict[str, str]
    descriptors: bytes

    def fixes(self) -> DataFrame:
        batches = self._read("location.pings", "PingBatch")
        return _timed(batches.select(sql.inline("fixes")))

    def ride_events(self) -> DataFrame:
        return _timed(self._read("ride.events", "RideEvent"))

    def _read(self, topic: str, message: str) -> DataFrame:
        """A record that is not such a message is passed over.

        A batch takes all that there is. Given a limit, it would take partitions unevenly when catching up,
        and the records of those that lagged would count as late.
        """
        records = (
            self.spark.readStream.format("kafka")
            .options(**{f"kafka.{name}": value for name, value in self.client_properties.items()})
            .option("kafka.bootstrap.servers", self.brokers)
            .option("subscribe", self.prefix + topic)
            .option("startingOffsets", "earliest")
            .option("failOnDataLoss", "false")  # What Kafka has deleted is logged. It will not come back.
            .load()
        )
        decoded = from_protobuf(
            "value",
            f"flagfall.events.v1.{message}",
            binaryDescriptorSet=self.descriptors,
            options={"mode": "PERMISSIVE", "emit.default.values": "true"},
        )
        # Without a generator between, Spark would decode the record again for each field and filter.
        return records.select(sql.inline(sql.array(decoded)))


def _timed(records: DataFrame) -> DataFrame:
    latest_ms = sql.unix_millis(sql.current_timestamp()) + CLOCK_SKEW_MS
    return records.where(sql.col("unix_ms").between(1, latest_ms)).withColumn(
        "time", sql.timestamp_millis("unix_ms")
    )
