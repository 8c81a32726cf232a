"""The FLAGFALL_* settings that the user gives to `up`. A secret NAME can be given as NAME_FILE instead."""

import os
import re
from collections.abc import Collection, Mapping

from launcher.failure import Failure

# Given the first, the stack's own gateways and matchers cannot call its ride service without the second.
NEEDS = {
    "FLAGFALL_TLS_CERT_FILE": "FLAGFALL_RIDE_CA_FILE",
    "FLAGFALL_TLS_CLIENT_CA_FILE": "FLAGFALL_RIDE_CERT_FILE",
}
TARIFF_FILE = "FLAGFALL_TARIFF_FILE"
ALERT_URL = "FLAGFALL_ALERT_URL"
FILES_THAT_MAY_BE_MISSING = {"FLAGFALL_CORRECTIONS_FILE"}
MAY_HOLD_A_SECRET = re.compile("SECRET|PASSWORD|KEY|TOKEN|URL|_FILE")


def given(by_flags: Mapping[str, str]) -> dict[str, str]:
    """The environment's, and over them the flags'. A backup's keys are no business of the services."""
    in_environment = {name: value for name, value in os.environ.items() if name.startswith("FLAGFALL_")}
    # The services work in the stack's folder, where a relative path would lead somewhere else.
    return {
        name: os.path.abspath(value) if name.endswith("_FILE") and os.path.exists(value) else value
        for name, value in {**in_environment, **by_flags}.items()
        if not name.startswith("FLAGFALL_BACKUP_")
    }


def _variable(name: str) -> str:
    """Of either "offer-window-ms" or "FLAGFALL_OFFER_WINDOW_MS". A secret's two forms have the same one."""
    return f"FLAGFALL_{name.upper().replace('-', '_').removeprefix('FLAGFALL_').removesuffix('_FILE')}"


def without(settings: Mapping[str, str], names: Collection[str]) -> dict[str, str]:
    unwanted = set(map(_variable, names))
    return {name: value for name, value in settings.items() if _variable(name) not in unwanted}


def merged(remembered: Mapping[str, str], given: Mapping[str, str]) -> dict[str, str]:
    """An empty setting is forgotten, and a secret in one form replaces the same secret in the other."""
    kept = without(remembered, [name for name, value in given.items() if value])
    return {name: value for name, value in {**kept, **given}.items() if value}


def printable(text: str) -> str:
    """A file's name need not be UTF-8, but JSON must."""
    return text.encode(errors="replace").decode()


def shown(settings: Mapping[str, str]) -> dict[str, str]:
    """A secret can be given by mistake where its file should be, so only the path of a real file is shown."""

    def is_public(name: str, value: str) -> bool:
        return not MAY_HOLD_A_SECRET.search(name) or (name.endswith("_FILE") and os.path.exists(value))

    return {
        name: printable(value) if is_public(name, value) else "(not shown)"
        for name, value in sorted(settings.items())
    }


def check_remembered(settings: Mapping[str, str], to_forget: Collection[str]) -> None:
    for name in to_forget:
        if without(settings, [name]) == settings:
            names = ", ".join(sorted(settings)) or "no settings"
            raise Failure(f'--forget is "{name}", but the folder remembers {names}')


def missing_files(settings: Mapping[str, str]) -> dict[str, str]:
    return {
        name: path
        for name, path in sorted(settings.items())
        if name.endswith("_FILE") and name not in FILES_THAT_MAY_BE_MISSING
        if os.path.isabs(path) and not os.path.exists(path)
    }


def check_files(old: Mapping[str, str], new: Mapping[str, str]) -> None:
    """Of those that are remembered. The services check a new one, and do not quote what may be a secret."""
    for name, path in missing_files(dict(old.items() & new.items())).items():
        raise Failure(
            f"the folder remembers {name}={path}, which is not there. "
            f"Put it back, give its new place, or do without it by --forget {name}"
        )


def check(settings: Mapping[str, str]) -> None:
    if ALERT_URL in settings and not re.fullmatch(r"https?://\S+", settings[ALERT_URL]):
        raise Failure(f"{ALERT_URL} must be a URL that starts with https:// or http://")
    for given, needed in NEEDS.items():
        if given in settings and needed not in settings:
            raise Failure(f"{given} needs {needed}, or the stack's services cannot call each other")
