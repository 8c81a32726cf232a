"""A database with a year's rides, stored before the migration that indexes them for searching."""

import time
from pathlib import Path

from harness.cpu import family_cpu_s
from harness.figures import progress
from support.programs import BUILD, ROOT, environment, run, tool

DRIVERS = 200
MIGRATIONS_BEFORE_SEARCH = 12
LIMIT_S = 3600


def postgres_cpu_s(stack):
    return family_cpu_s(stack.process("postgres")["pid"])


def psql(stack, *flags):
    url = stack.endpoints["postgres"]
    return tool("psql", "-XAtq", "--set=ON_ERROR_STOP=1", *flags, url, timeout=LIMIT_S).stdout


def store_year(stack, rides, *, all_ahead):
    """Replaces all that the stack has stored. Returns what the migrations took."""
    progress(f"Storing {rides:,} rides")
    stack.stop("ride")
    earlier = sorted((ROOT / "services/ride/migrations").glob("*.sql"))[:MIGRATIONS_BEFORE_SEARCH]
    empty = (
        "DROP SCHEMA public CASCADE; CREATE SCHEMA public; CREATE TABLE migrations AS"
        f" SELECT generate_series(1, {len(earlier)}) AS number, now() AS time"
    )
    psql(stack, "--single-transaction", f"--command={empty}", *(f"--file={path}" for path in earlier))
    values = {"total": rides, "drivers": DRIVERS, "all_ahead": all_ahead, "now_ms": round(time.time() * 1000)}
    flags = [f"--set={name}={value}" for name, value in values.items()]
    psql(stack, *flags, f"--file={Path(__file__).parents[1] / 'year.sql'}")

    progress("Migrating")
    before_s, began_s = postgres_cpu_s(stack), time.monotonic()
    settings = environment(POSTGRES_URL=stack.endpoints["postgres"], JWT_SECRET=stack.status["jwt"]["secret"])
    run(BUILD / "bin/flagfall-ride", "--migrate-only", env=settings, timeout=LIMIT_S)
    took = {"migration_s": time.monotonic() - began_s, "migration_cpu_s": postgres_cpu_s(stack) - before_s}
    psql(stack, "--command=VACUUM (ANALYZE)", "--command=CHECKPOINT")
    stack.up()
    return {key: round(value, 1) for key, value in took.items()}
