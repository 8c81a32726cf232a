"""Keeps the table up to date from the rides that complete."""

import logging

import pandas as pd
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as sql

from flagfall_analytics.router import Router
from flagfall_analytics.table import Table
from flagfall_analytics.topics import is_place
from flagfall_analytics.trips import HOURS_IN_WEEK, KEPT_PER_HOUR, LONGEST_S, SHORTEST_S, believable, recent

LATENESS = "1 hour"


def completed_trips(events: DataFrame) -> DataFrame:
    """At least once each, and only those that were one drive from the start's pickup to its destination.

    One that an operator completed is left out: nobody knows when it really ended.
    """
    events = events.withWatermark("time", LATENESS).where(sql.get("stops", 0).isNull())
    # The places are part of the key, and not columns, since a checkpoint cannot gain any.
    drive = sql.concat("ride_id", sql.lit(" "), sql.to_json(sql.struct("pickup", "destination")))
    starts = events.where(sql.col("kind") == "started").select(
        drive.alias("trip_id"),
        sql.col("time").alias("start_time"),
        "unix_ms",
        sql.col("pickup.latitude").alias("pickup_lat"),
        sql.col("pickup.longitude").alias("pickup_lng"),
        sql.col("destination.latitude").alias("dropoff_lat"),
        sql.col("destination.longitude").alias("dropoff_lng"),
    )
    ends = events.where(sql.col("kind") == "completed").select(
        drive.alias("ride_id"), sql.col("time").alias("end_time")
    )
    # The bounds are also what lets Spark forget a start.
    same_trip = sql.expr(
        f"ride_id = trip_id AND end_time >= start_time + INTERVAL {SHORTEST_S} SECONDS"
        f" AND end_time <= start_time + INTERVAL {LONGEST_S} SECONDS"
    )
    return (
        starts.where(is_place(starts.pickup_lat, starts.pickup_lng))
        .where(is_place(starts.dropoff_lat, starts.dropoff_lng))
        .join(ends, same_trip)
        .withColumn("duration_s", (sql.unix_millis("end_time") - sql.col("unix_ms")) / 1000)
        .withColumn("trip_id", sql.substring_index("trip_id", " ", 1))
        .drop("ride_id", "start_time", "end_time")
    )


def _gather(trips: DataFrame) -> pd.DataFrame:
    """Brings the driver no more than could be kept, however long the job was away."""
    hour = sql.floor(sql.col("unix_ms") / 3_600_000)
    latest_first = Window.partitionBy(hour % HOURS_IN_WEEK).orderBy(hour.desc(), sql.hash("trip_id"))
    ranked = trips.withColumn("rank", sql.row_number().over(latest_first))
    return ranked.where(sql.col("rank") <= KEPT_PER_HOUR).drop("rank").toPandas()


def learn(batch: DataFrame, router: Router, table: Table) -> None:
    """Running a batch again, or meeting a trip again, changes nothing."""
    new = _gather(batch)
    if new.empty:
        return
    trips = recent(pd.concat([table.known_trips(), new.assign(routed_s=float("nan"))]), table.zone)
    unrouted = trips.routed_s.isna()
    trips.loc[unrouted, "routed_s"] = router.times_s(trips[unrouted])
    trips = believable(trips)
    table.remember(trips)
    if len(trips) < table.least_trips:
        logging.info("No table yet: %d of the %d trips that it needs", len(trips), table.least_trips)
    else:
        logging.info("Published %s: %d areas, from %d trips", table.path, table.publish(trips), len(trips))
