"""What the tests share. conftest.py shows how to use it."""

from support.api import pb, reason_of, refused
from support.apps import DriverApp, Operator, Rider, User
from support.places import Point, in_city
from support.programs import BUILD, flagfall, shared_file, tool
from support.stack import SERVICES, Stack
from support.waiting import stays_true, wait_until

__all__ = [
    "BUILD",
    "SERVICES",
    "DriverApp",
    "Operator",
    "Point",
    "Rider",
    "Stack",
    "User",
    "flagfall",
    "in_city",
    "pb",
    "reason_of",
    "refused",
    "shared_file",
    "stays_true",
    "tool",
    "wait_until",
]
