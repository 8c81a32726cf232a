"""The streaming job: two queries, each with a checkpoint of its own."""

import logging
import shutil
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.streaming import StreamingQuery

from flagfall_analytics import learning, market
from flagfall_analytics.failure import Failure
from flagfall_analytics.router import Router
from flagfall_analytics.table import Table
from flagfall_analytics.topics import Topics


@dataclass(frozen=True)
class Job:
    brokers: str
    prefix: str
    client_properties: dict[str, str]
    descriptors: Path
    out: str  # A folder, or any URL that Hadoop can write to.
    cell_level: int
    lateness_s: int
    period_s: int | None  # None to stop at the end of the topics.
    router: Router
    table: Table


def _session() -> SparkSession:
    """Where it runs, and with what, is up to spark-submit."""
    return (
        SparkSession.builder.appName("flagfall-analytics")
        .config("spark.sql.session.timeZone", "UTC")
        .config("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MILLIS")
        .getOrCreate()
    )


class Queries:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._running: list[StreamingQuery] = []
        self._failure: Exception | None = None

    def start(self, name: str, rows: DataFrame, take: Callable[[DataFrame], None]) -> None:
        def take_batch(batch: DataFrame, _number: int) -> None:
            try:
                take(batch)
            except (Failure, OSError) as failure:
                self._failure = failure  # Spark would bury it in a stack trace.
                raise

        period_s = self._job.period_s
        writer = rows.writeStream.queryName(name).foreachBatch(take_batch)
        writer.option("checkpointLocation", f"{self._job.out}/checkpoints/{name}")
        writer.trigger(**({"processingTime": f"{period_s} seconds"} if period_s else {"availableNow": True}))
        self._running.append(writer.start())

    def wait(self) -> None:
        """Until all have finished, or one has failed."""
        reported: dict[str, int] = {}
        while True:
            finished = not any(query.isActive for query in self._running)
            for query in self._running:
                if query.exception() is not None:
                    raise self._failure or Failure(f"the query {query.name} failed, as Spark has logged")
                reported[query.name] = _report(query, after=reported.get(query.name, -1))
            if finished:
                return
            time.sleep(1)


def _report(query: StreamingQuery, after: int) -> int:
    """Logs the batches since the one numbered `after`, and returns the number of the last."""
    for batch in query.recentProgress:
        if batch.batchId > after and batch.numInputRows > 0:
            after = batch.batchId
            late = sum(state.numRowsDroppedByWatermark for state in batch.stateOperators)
            held = sum(state.numRowsTotal for state in batch.stateOperators)
            logging.info(
                "%s: batch %d read %d records, holds %d rows, and dropped %d as too late",
                *(query.name, after, batch.numInputRows, held, late),
            )
    return after


def _follow(topics: Topics, job: Job) -> None:
    queries = Queries(job)
    logging.info("Reading Kafka at %s, and writing to %s", job.brokers, job.out)
    queries.start(
        "supply_demand",
        market.sightings(topics.fixes(), topics.ride_events(), job.lateness_s),
        lambda seen: market.write_counts(seen, f"{job.out}/supply_demand", job.cell_level),
    )
    queries.start(
        "corrections",
        learning.completed_trips(topics.ride_events()),
        lambda trips: learning.learn(trips, job.router, job.table),
    )
    queries.wait()


def run(job: Job) -> None:
    descriptors, package = job.descriptors.read_bytes(), Path(__file__).parent
    with tempfile.TemporaryDirectory() as scratch, _session() as spark:
        for_executors = shutil.make_archive(f"{scratch}/{package.name}", "zip", package.parent, package.name)
        spark.sparkContext.addPyFile(for_executors)
        _follow(Topics(spark, job.brokers, job.prefix, job.client_properties, descriptors), job)
