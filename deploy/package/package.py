"""Copies what runs out of a build and its toolchain, into a folder that works wherever it is put.

`archive` makes BUILD/flagfall-VERSION.tar.gz, with the local stack's servers.
`services` makes the folder BUILD/package/services, without them, for the container image.
`http` makes BUILD/package/http, for the image flagfall-http.
`importer` makes BUILD/package/importer, for the image flagfall-importer.
"""

import argparse
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from packager import contents, licences
from packager.tree import PackagingError, Tree


def make_folder(build: Path, name: str, *fillers: Callable[[Tree], None]) -> Path:
    tree = Tree.afresh(build, build / "package" / name)
    for fill in fillers:
        fill(tree)
    licences.add(tree)
    tree.finish()
    return tree.root


def make_archive(build: Path) -> Path:
    version = subprocess.check_output([build / "bin/flagfall", "--version"], text=True).split()[-1]
    parts = (contents.add_flagfall, contents.add_http, contents.add_local_stack, contents.add_manual)
    folder = make_folder(build, f"flagfall-{version}", *parts)

    archive = build / f"{folder.name}.tar.gz"
    unfinished = folder.with_name("unfinished.tar.gz")
    tar: list[str | Path] = ["tar", "--create", "--sort=name", "--owner=0", "--group=0", "--numeric-owner"]
    # tar splits this option at spaces, so it gets a path that has none.
    tar += ["--use-compress-program=deps/package/bin/pigz", "--file", unfinished]
    subprocess.run([*tar, "--directory", folder.parent, folder.name], cwd=build, check=True)
    return unfinished.rename(archive)


def main() -> None:
    makers: dict[str, Callable[[Path], Path]] = {
        "archive": make_archive,
        "services": lambda build: make_folder(build, "services", contents.add_flagfall),
        "http": lambda build: make_folder(build, "http", contents.add_http),
        "importer": lambda build: make_folder(
            build, "importer", contents.add_flagfall, contents.add_importer
        ),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=makers)
    parser.add_argument("build", type=Path)
    given = parser.parse_args()
    try:
        print(makers[given.what](given.build.resolve()))
    except (PackagingError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"Could not make the package: {error}")


if __name__ == "__main__":
    main()
