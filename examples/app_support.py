"""What the driver's and the rider's apps share: places on the command line, a token, and errors."""

import argparse
import os
import sys
from collections.abc import Callable
from typing import Any

import grpc
from flagfall.v1 import types_pb2


def lat_lng(text: str) -> Any:
    try:
        latitude, longitude = map(float, text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(f'"{text}" is not LATITUDE,LONGITUDE') from None
    return types_pb2.LatLng(latitude=latitude, longitude=longitude)


def signed_in() -> list[tuple[str, str]]:
    """The metadata of every call. The token is not a flag, which the machine's other users could read."""
    if not (token := os.environ.get("TOKEN")):
        sys.exit("Set TOKEN to a token, such as one from `flagfall token`.")
    return [("authorization", f"Bearer {token}")]


def run(app: Callable[[], None]) -> None:
    try:
        app()
    except grpc.RpcError as error:
        sys.exit(f"{error.code().name}: {error.details()}")
    except KeyboardInterrupt:
        sys.exit(130)
