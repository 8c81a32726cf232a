import grpc

from support.api import reason_of


def outcome(call):
    """Calls it, and returns "OK" or the reason that it was refused."""
    try:
        call()
    except grpc.RpcError as error:
        return reason_of(error)
    return "OK"
