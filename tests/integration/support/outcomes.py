from concurrent.futures import ThreadPoolExecutor

import grpc

from support.api import reason_of


def outcome(call):
    """Calls it, and returns "OK" or the reason that it was refused."""
    try:
        call()
    except grpc.RpcError as error:
        return reason_of(error)
    return "OK"


def at_once(*calls):
    """Each call's result, or the reason that it failed."""

    def attempt(call):
        try:
            return call()
        except grpc.RpcError as error:
            return reason_of(error)

    with ThreadPoolExecutor(len(calls)) as threads:
        return list(threads.map(attempt, calls))
