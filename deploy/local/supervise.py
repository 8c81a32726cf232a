"""Runs supervisord for the stack in the working folder. launcher/supervision.py starts this."""

import json
import os
import signal
import sys
import traceback
from pathlib import Path

from launcher.records import Identity, Record


def main(library: str, descriptors: str) -> None:
    lock, *port_reservations = json.loads(descriptors)
    for descriptor in port_reservations:
        os.set_inheritable(descriptor, False)
    Record(Identity.of(os.getpid()), Identity(0, None), signal.SIGTERM).write(Path("run/supervisor"))
    # Until now the folder stayed locked, so no command can miss this process, even if its launcher died.
    os.close(lock)

    sys.path.append(library)
    from supervisor import options, supervisord

    settings = options.ServerOptions()
    settings.realize(["--configuration", str(Path(__file__).with_name("supervisord.conf"))])
    settings.first, settings.test = True, False
    try:
        supervisord.go(settings)
    except Exception:
        settings.logger.critical(traceback.format_exc())  # Its standard error leads nowhere.
        raise


if __name__ == "__main__":
    main(*sys.argv[1:])
