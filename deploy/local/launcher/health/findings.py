"""Everything that the doctor can say. The console has the same codes in its own words."""

from dataclasses import dataclass

from launcher import user_settings

PROBLEM, WARNING, OK = SEVERITIES = ("problem", "warning", "ok")

# A code begins with its check. Each has a severity, what was found, and what to do.
WORDS = {
    "processes_ok": (OK, "All {count} processes are running and ready.", ""),
    "processes_stopped": (PROBLEM, "The stack is not running.", "Run `flagfall up --dir {dir}`."),
    "processes_dead": (
        PROBLEM,
        "{name} is not running.",
        "Read the end of `{log}`, mend the cause, and run `flagfall up --dir {dir}`.",
    ),
    "processes_silent": (
        PROBLEM,
        "{name} is running, but does not answer.",
        "Read the end of `{log}`. If it is stuck, run `kill -9 {pid}` and then `flagfall up --dir {dir}`.",
    ),
    "processes_unready": (PROBLEM, "{name} is not ready: {reason}.", "Read the end of `{log}`."),
    "processes_restarting": (
        WARNING,
        "{name} has been started again {count} times in 15 minutes.",
        "Look in `{log}` for why it ends, and in `dmesg` for a lack of memory.",
    ),
    "certificate_none": (OK, "The stack has no public name, so it needs no certificate.", ""),
    "certificate_ok": (OK, "The certificate for {name} lasts until {end_time}.", ""),
    "certificate_expiring": (
        WARNING,
        "The certificate for {name} ends at {end_time}, and has not been renewed.",
        "If it comes from files, replace them. Otherwise check that the name leads to this server and that "
        "port 443 is open, and read `{log}`.",
    ),
    "certificate_refused": (
        PROBLEM,
        "Phones cannot connect to {name}: {reason}.",
        "If the certificate comes from files, replace them. Otherwise check that the name leads to this "
        "server and that port 443 is open, and read `{log}`.",
    ),
    "certificate_missing": (
        PROBLEM,
        "The server has no certificate for {name}, so phones cannot connect.",
        "Check that the name leads to this server and that port 443 is open, and read `{log}`.",
    ),
    "disk_ok": (OK, "{free_gb} GB are free. A forecast needs six hours of checks.", ""),
    "disk_steady": (OK, "{free_gb} GB are free, which at the present rate will last over a year.", ""),
    "disk_lasting": (OK, "{free_gb} GB are free, which at the present rate will last until {full_time}.", ""),
    "disk_filling": (
        WARNING,
        "{free_gb} GB are free, which at the present rate will be gone by {full_time}.",
        "Enlarge the disk, or set `trail-retention-days`. `du -sh {dir}/*` shows what is large.",
    ),
    "disk_low": (
        WARNING,
        "Only {free_gb} GB are free.",
        "Enlarge the disk, or set `trail-retention-days`. `du -sh {dir}/*` shows what is large.",
    ),
    "disk_full": (
        PROBLEM,
        "The disk is full: {free_gb} GB are free.",
        "Enlarge the disk, or delete other files from it. Delete nothing in `{dir}/postgres` or "
        "`{dir}/kafka`.",
    ),
    "backup_ok": (OK, "{place} has everything up to {whole_time}.", ""),
    "backup_none": (
        WARNING,
        "There is no backup.",
        "Run `flagfall backup --dir {dir} --to PLACE`, with a folder on another disk or an S3 address.",
    ),
    "backup_unfinished": (
        WARNING,
        "{place} lacks a whole copy of the database as it is now.",
        "Unless one is being made, run `flagfall backup --dir {dir}`.",
    ),
    "backup_late": (
        WARNING,
        "{place} has had nothing since {whole_time}.",
        "Backups are made only while the stack runs. Run `flagfall backup --dir {dir}`.",
    ),
    "backup_failing": (
        WARNING,
        "The backup to {place} is failing: {reason}.",
        "Mend that, and run `flagfall backup --dir {dir}`. Until then, up to 10 GB of changes wait on this "
        "disk.",
    ),
    "backup_same_disk": (
        WARNING,
        "{place} has everything up to {whole_time}, but is on the stack's own disk.",
        "Run `flagfall backup --dir {dir} --to PLACE`, with a folder on another disk or an S3 address.",
    ),
    "backup_left_over": (
        WARNING,
        "The backup from before the upgrade is over a week old, and keeps people who have been erased since.",
        "Delete `{path}`.",
    ),
    "backup_erasing": (
        WARNING,
        "The restore brought back people who had been erased: {count}.",
        "They are erased again once their rides have ended and been paid. `{path}` lists them.",
    ),
    "clock_ok": (OK, "The clock is kept right by a time server.", ""),
    "clock_unsynchronised": (
        WARNING,
        "Nothing keeps the clock right, and bookings, tokens and certificates depend on it.",
        "Run `timedatectl set-ntp true`, or install chrony.",
    ),
    "clock_went_back": (
        WARNING,
        "The clock has gone back by at least {seconds} s.",
        "Check that `date` is right, and that only one program sets it.",
    ),
    "lag_ok": (OK, "Requests, events and trails are up to date.", ""),
    "lag_dispatch": (
        PROBLEM,
        "Requests are not reaching drivers: the oldest event has waited {seconds} s, and matchers are "
        "{count} behind.",
        "Look for a busy processor or disk with `top`, and read Kafka's and the matcher's logs in `{logs}`.",
    ),
    "lag_behind": (
        WARNING,
        "{name} is {count} records behind.",
        "Look for a busy processor or disk with `top`, and read the logs in `{logs}`.",
    ),
    "map_ok": (OK, "The map is {name}.", ""),
    "map_none": (
        WARNING,
        "There is no map of real roads, so fares and drives are guesses.",
        "Run `flagfall up --dir {dir} --map FILE`, with an OpenStreetMap file of your area.",
    ),
    "map_old": (
        WARNING,
        "The map {name} is {days} days old.",
        "Download a new one, and run `flagfall up --dir {dir} --map FILE`. Rides go on meanwhile.",
    ),
    "map_gone": (
        WARNING,
        "The map {name} has gone, and an upgrade may need it.",
        "Put it back, or run `flagfall up --dir {dir} --map FILE`.",
    ),
    "map_unimported": (
        WARNING,
        "The addresses and the street map are not up to date: {reason}.",
        "Mend that, and run `flagfall up --dir {dir}`.",
    ),
    "map_unreadable": (
        WARNING,
        "The services cannot read the map's travel times.",
        "Run `flagfall up --dir {dir}`, which makes them again.",
    ),
    "settings_ok": (OK, "Every file that the settings name is in its place.", ""),
    "settings_file_gone": (
        PROBLEM,
        "{name} is {path}, which has gone, so the stack could not start again.",
        "Put it back, or run `flagfall up --dir {dir} --forget {name}`.",
    ),
    "alerts_ok": (OK, "Alerts go to the webhook.", ""),
    "alerts_none": (
        WARNING,
        "Nobody is told when something goes wrong.",
        "Run `FLAGFALL_ALERT_URL=URL flagfall up --dir {dir}`, with the address of a webhook.",
    ),
    "alerts_failing": (
        WARNING,
        "Alerts are not reaching the webhook: {reason}.",
        "Mend the receiver, or run `FLAGFALL_ALERT_URL=URL flagfall up --dir {dir}` with another address.",
    ),
}


@dataclass(frozen=True)
class Finding:
    code: str
    values: dict[str, str]

    @property
    def check(self) -> str:
        return self.code.partition("_")[0]

    @property
    def severity(self) -> str:
        return WORDS[self.code][0]

    @property
    def key(self) -> str:
        """The same for as long as it is the same trouble."""
        return f"{self.code} {self.values.get('name', '')}"

    def described(self) -> dict[str, object]:
        summary, advice = (words.format_map(self.values) for words in WORDS[self.code][1:])
        about = {"check": self.check, "severity": self.severity, "code": self.code, "values": self.values}
        return about | {"summary": summary, "advice": advice}


def found(code: str, **values: object) -> Finding:
    return Finding(code, {name: user_settings.printable(str(value)) for name, value in values.items()})
