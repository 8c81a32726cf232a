"""Copies what runs out of a build and its toolchain, into a folder that works wherever it is put.

`archive` makes BUILD/flagfall-VERSION.tar.gz, with the local stack's servers.
`services` makes the folder BUILD/package/services, without them, for the container image.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from packager import contents, licences
from packager.tree import PackagingError, Tree


def make_services(build: Path) -> Path:
    tree = Tree.afresh(build, build / "package/services")
    contents.add_flagfall(tree)
    licences.add(tree)
    tree.finish()
    return tree.root


def make_archive(build: Path) -> Path:
    version = subprocess.check_output([build / "bin/flagfall", "--version"], text=True).split()[-1]
    tree = Tree.afresh(build, build / f"package/flagfall-{version}")
    contents.add_flagfall(tree)
    contents.add_local_stack(tree)
    contents.add_manual(tree)
    licences.add(tree)
    tree.finish()

    archive = build / f"{tree.root.name}.tar.gz"
    unfinished = tree.root.with_name("unfinished.tar.gz")
    tar: list[str | Path] = ["tar", "--create", "--sort=name", "--owner=0", "--group=0", "--numeric-owner"]
    # tar splits this option at spaces, so it gets a path that has none.
    tar += ["--use-compress-program=deps/package/bin/pigz", "--file", unfinished]
    subprocess.run([*tar, "--directory", tree.root.parent, tree.root.name], cwd=build, check=True)
    return unfinished.rename(archive)


def main() -> None:
    makers = {"archive": make_archive, "services": make_services}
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
