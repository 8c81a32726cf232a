"""A disk small enough to fill."""

import errno
import subprocess
from pathlib import Path

# The shell stays until its input closes, and the file system goes with it.
MOUNT = 'mount -t tmpfs -o size="$1" trails "$0" && cd "$0" && echo mounted && exec cat'


class SmallDisk:
    """A tmpfs in a user namespace, so it needs no root. Other processes reach it at `path`, through /proc."""

    def __init__(self, mount_point, size="64m"):
        mount_point.mkdir(parents=True)
        command = ["unshare", "--map-root-user", "--mount", "sh", "-c", MOUNT, mount_point, size]
        # In a session of its own, so that it outlasts a Ctrl-C and the writers can still flush.
        self._holder = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
        )
        if not self._holder.stdout.readline():
            self.close()
            raise OSError("cannot mount a tmpfs for the trails: this needs user namespaces")
        self.path = Path(f"/proc/{self._holder.pid}/cwd")
        # Before a command, this lets it see the disk at its mount point.
        self.entry = [
            "nsenter",
            f"--target={self._holder.pid}",
            "--user",
            "--mount",
            "--preserve-credentials",
        ]
        self._ballast = self.path / "ballast"

    def close(self):
        self._holder.communicate()

    def fill(self):
        with self._ballast.open("ab", buffering=0) as ballast:
            try:
                while True:
                    ballast.write(bytes(1 << 20))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise

    def free(self):
        self._ballast.unlink(missing_ok=True)
