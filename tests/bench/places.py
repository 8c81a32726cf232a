"""How long SearchPlaces takes among a million places, and how often it is right on Monaco.

The million are made up: streets, houses, junctions and businesses in 300 towns, with a few names very common
and most rare. Searches go one at a time over gRPC, and the CPU time is the ride service's and
PostgreSQL's together. On Monaco every named street and business is looked for in each
way of support/mistyping.py.
"""

import itertools
import random
import tempfile
import time
from pathlib import Path

from harness.figures import Target, arguments, percentile, progress, report
from harness.rides import durable_stack
from importer.importing import HERE
from importer.places import Row
from support import Point, mistyping
from support.programs import flagfall, shared_file, tool

LIMIT_MS, QUERIES = 50, 600
MIDDLE = Point(52.5, -1.9)
COMMON = (
    *("High", "Station", "Church", "Park", "Victoria", "Green", "Main", "Manor", "Mill", "London", "King"),
    *("Queen", "New", "Grange", "School", "North", "West", "South", "York", "Springfield", "Albert"),
    *("George", "Windsor", "Highfield", "Alexandra", "Chapel", "Broad", "Market", "Orchard", "Stanley"),
)
KINDS = {"Road": 40, "Street": 18, "Close": 14, "Lane": 10, "Avenue": 8, "Drive": 6, "Way": 4}
TRADES = (
    "Hotel",
    "Primary School",
    "Cafe",
    "Pharmacy",
    "Inn",
    "Surgery",
    "House",
    "Church",
    "Stores",
    "Garage",
)
CHAINS = ("Tesco Express", "Costa", "Post Office", "Greggs", "Subway", "Co-op", "The Red Lion", "McDonald's")
SYLLABLES = [
    first + vowel + last
    for first in "b br c ch d f g h k l m n p r s sh st t w".split()  # noqa: SIM905
    for vowel in ("a", "e", "i", "o", "u", "ea")
    for last in ("", "n", "r", "l", "m", "ck", "th", "s")
]
ENDINGS = ("", "ton", "ley", "ford", "field", "wood", "er", "ham", "well", "by")


def region(count, chance):
    """A conurbation 100 km across. Its names and its towns' sizes follow Zipf's law, as real ones do."""

    def zipf(items):
        weights = list(itertools.accumulate(1 / (rank + 2) for rank in range(len(items))))
        return lambda: chance.choices(items, cum_weights=weights)[0]

    def coin():
        return ("".join(chance.choices(SYLLABLES, k=2)) + chance.choice(ENDINGS)).title()

    def near(point, spread_m):
        return point.moved(chance.gauss(0, spread_m), chance.gauss(0, spread_m))

    word = zipf([*COMMON, *(coin() for _ in range(count // 5))])
    town_at = zipf([(coin(), near(MIDDLE, 20_000)) for _ in range(300)])
    rows, last = [], "High Street"
    while len(rows) < count:
        (town, centre), street = town_at(), f"{word()} {chance.choices(list(KINDS), KINDS.values())[0]}"
        spot = near(centre, 2000)
        rows.append(Row(*spot, "street", f"{street}, {town}", "", street, "", town))
        for number in range(1, chance.randint(1, 20)):
            rows.append(
                Row(*near(spot, 80), "house", f"{number} {street}, {town}", f"{number}", street, "", town)
            )
        for _ in range(2):
            name = chance.choice(CHAINS) if chance.random() < 0.15 else f"{word()} {chance.choice(TRADES)}"
            kind = "major" if chance.random() < 0.03 else "named"
            rows.append(Row(*near(spot, 80), kind, f"{name}, {street}, {town}", "", name, street, town))
        rows.append(
            Row(*near(spot, 80), "junction", f"{street} & {last}, {town}", "", f"{street} & {last}", "", town)
        )
        last = street
    return rows[:count]


def load(stack, rows, folder):
    """By the import's own SQL. Only reading an OSM file is left out."""
    (folder / "places.tsv").write_text("".join(row.as_text() for row in rows))
    (folder / "tiles.tsv").write_text("")
    (folder / "map.tsv").write_text("bench\t\t-3\t52\t-1\t53\t-1.9\t52.5\t6\t14\n")
    script = [f"--set=files={folder}", "--set=ON_ERROR_STOP=1", f"--file={HERE / 'load.sql'}"]
    tool("psql", "-Xq", *script, stack.endpoints["postgres"], timeout=3600)


def searches(rows, chance):
    """Half are a text on its way to being typed, from its first letter on. Each is from 5 km or so away."""
    by_kind = [[row for row in rows if row.kind == kind] for kind in ("street", "house", "named", "junction")]
    for _ in range(QUERIES):
        row = chance.choice(chance.choice(by_kind))
        text, near = f"{row.number} {row.name}".strip(), Point(*row[:2]).moved(chance.gauss(0, 5000))
        part, typo = text[: chance.randint(1, len(text))], mistyping.mistyped(text, chance)
        yield chance.choice([part] * 5 + [typo, typo, text, f"{typo}, {row.town}", ""]), near


def cpu_ms(stack):
    """Of the ride service and PostgreSQL together, by thread, since one that ends takes its count with it."""
    postgres, ride = stack.process("postgres")["pid"], stack.process("ride")["pid"]
    pids = [ride, *Path(f"/proc/{postgres}/task/{postgres}/children").read_text().split()]
    spent = {}
    for file in (file for pid in pids for file in Path(f"/proc/{pid}/task").glob("*/schedstat")):
        try:
            spent[file] = int(file.read_text().split()[0]) / 1e6
        except OSError:
            continue
    return spent


def time_searches(stack, wanted):
    operator, timed = stack.operator(), []
    for query, near in wanted:
        before, started = cpu_ms(stack), time.perf_counter()
        operator.SearchPlaces(query=query, near=near.lat_lng)
        wall_ms = (time.perf_counter() - started) * 1000
        timed.append((sum(ms - before.get(file, 0) for file, ms in cpu_ms(stack).items()), wall_ms, query))
    progress("The dearest: " + ", ".join(f"{query!r} {ms:.0f} ms" for ms, _, query in sorted(timed)[-6:]))
    return {
        f"{name}_{clock}_ms": percentile([each[column] for each in timed], share)
        for column, clock in enumerate(("cpu", "wall"))
        for name, share in (("p50", 0.5), ("p99", 0.99))
    }


def recall(runs, scratch):
    monaco = shared_file("roads/monaco.osm.pbf")
    names = mistyping.names_in(monaco, scratch)
    with durable_stack("--router", "none") as stack:
        flagfall("import-map", "--map", monaco, settings={"POSTGRES_URL": stack.endpoints["postgres"]})
        for (seed, figures), way in itertools.product(enumerate(runs), mistyping.WAYS):
            missed = list(mistyping.misses(stack.operator(), names, way, seed))
            figures[f"first_five_{way.__name__}"] = 1 - len(missed) / len(names)
    return len(names)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--places", type=int, default=1_000_000, help="to store (default: %(default)s)")
    parser.add_argument("--dir", type=Path, help="keeps the stack, so that the next run need not store them")
    parser.add_argument(
        "--no-monaco", action="store_true", help="measures only the time, and needs no $SHARED"
    )
    options = parser.parse_args()

    rows, targets = region(options.places, random.Random(0)), []
    with tempfile.TemporaryDirectory() as scratch:
        with durable_stack("--router", "none", keep_in=options.dir) as stack:
            if stack.sql("SELECT count(*) FROM places") != [[str(len(rows))]]:
                progress(f"Importing {len(rows):,} places")
                load(stack, rows, Path(scratch))
            [[words, megabytes]] = stack.sql(
                "SELECT count(*), pg_total_relation_size('places') / 1000000 FROM place_vocabulary"
            )
            runs = [time_searches(stack, list(searches(rows, random.Random(n)))) for n in range(options.runs)]
        facts = {"places": len(rows), "words": int(words), "places_mb": int(megabytes)}
        if not options.no_monaco:
            facts["monaco_names"] = recall(runs, Path(scratch))
            targets = [Target(f"first_five_{way.__name__}", at_least=0.95) for way in mistyping.WAYS]
    report(
        runs,
        [Target("p99_cpu_ms", at_most=LIMIT_MS), Target("p99_wall_ms", at_most=LIMIT_MS), *targets],
        **facts,
    )


if __name__ == "__main__":
    main()
