"""Supply and demand, for each cell and five minutes."""

import pandas as pd
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sql

from flagfall_analytics.cells import cells_at, tokens
from flagfall_analytics.topics import is_place

WINDOW = "5 minutes"
COUNTS = ("idle_drivers", "busy_drivers", "requests", "unmatched")
SEEKING = ["RIDE_STATE_REQUESTED", "RIDE_STATE_OFFERED"]


def _drivers(fixes: DataFrame) -> DataFrame:
    """A backlog's fixes were taken while the phone was out of reach, so its driver was not supply then."""
    known = (sql.col("ride_id") != "") | ~sql.col("ride_unknown")
    return fixes.where(~sql.col("late") & known).select(
        "time",
        sql.lit("driver").alias("kind"),
        sql.col("driver_id").alias("id"),
        sql.when(sql.col("ride_id") == "", "idle_drivers").otherwise("busy_drivers").alias("count"),
        "latitude",
        "longitude",
    )


def _rides(events: DataFrame) -> DataFrame:
    """A booking ahead is demand once it falls due. Some events, even after the end, change no state."""
    entered = sql.when(sql.col("state") != sql.col("previous_state"), sql.col("state"))
    falls_due = (sql.col("previous_state") == "RIDE_STATE_SCHEDULED") & entered.isin(SEEKING)
    kind = sql.when(falls_due, "requested").otherwise(sql.col("kind"))
    count = sql.when(kind == "requested", "requests").when(entered == "RIDE_STATE_UNMATCHED", "unmatched")
    return events.where(count.isNotNull()).select(
        "time", kind.alias("kind"), sql.col("ride_id").alias("id"), count.alias("count"), "pickup.*"
    )


def sightings(fixes: DataFrame, events: DataFrame, lateness_s: int) -> DataFrame:
    """Each driver and request once in a window, where last seen, so that a duplicate changes nothing.

    A window's rows all come in one batch, once a record that is `lateness_s` past its end has been read.
    """
    return (
        _drivers(fixes)
        .unionByName(_rides(events))
        .where(is_place(sql.col("latitude"), sql.col("longitude")))
        .withWatermark("time", f"{lateness_s} seconds")
        .groupBy(sql.window("time", WINDOW), "kind", "id")
        .agg(sql.max(sql.struct("time", "count", "latitude", "longitude")).alias("last"))
        .select(sql.col("window.start").alias("time"), "last.count", "last.latitude", "last.longitude")
    )


def _cell(level: int) -> Column:
    def name_cells(lat_deg: pd.Series, lng_deg: pd.Series) -> pd.Series:
        return pd.Series(tokens(cells_at(lat_deg, lng_deg, level)))

    return sql.pandas_udf(name_cells, "string")("latitude", "longitude")


def write_counts(seen: DataFrame, folder: str, cell_level: int) -> None:
    """A window has a folder of its own, so a batch that is run again replaces what it wrote."""
    (
        seen.groupBy("time", _cell(cell_level).alias("cell"))
        .agg(*(sql.count_if(sql.col("count") == name).alias(name) for name in COUNTS))
        .withColumns({"date": sql.to_date("time"), "window": sql.date_format("time", "'T'HHmm")})
        .repartition("time")
        .write.partitionBy("date", "window")
        .option("partitionOverwriteMode", "dynamic")
        .parquet(folder, mode="overwrite")
    )
