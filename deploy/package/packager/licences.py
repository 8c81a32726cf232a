"""The licence of everything in a package, and a list of what it holds."""

import json
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from packager.prefixes import PARTS
from packager.tree import CHECKOUT, PackagingError, Tree, files_under

PREFACE = """\
Flagfall is under the Apache License 2.0, in ../LICENSE. It comes with the software below, which has
licences of its own. Their texts are in the folders here, inside the jars, and in deps/main/lib/jvm/legal.

The source and the build recipe of a conda-forge package are named in its feedstock, and a jar's source is
beside it in Maven Central. Debugging data has been removed from the programs, and paths in them changed.

"""
# Most jars are under Apache-2.0. These are the others, by how their names start.
JAR_LICENCES = {
    "HdrHistogram": "CC0-1.0 OR BSD-2-Clause",
    "argparse4j": "MIT",
    "jopt-simple": "MIT",
    "pcollections": "MIT",
    "re2j": "BSD-3-Clause",
    "slf4j": "MIT",
    "zstd-jni": "BSD-2-Clause",
}
# SQLite is in the public domain. Only a sanitized build has libsanitizer, which is GCC's.
WITHOUT_TEXT = ("sqlite", "libsqlite", "libsanitizer")
WHEEL_LICENCES = {"osrm": "BSD-2-Clause", "supervisor": "BSD-derived"}
# A Go module does not name its licence, so each is known by words of its text.
MODULE_LICENCES = {
    "Apache-2.0": "Apache License",
    "BSD-3-Clause": "Neither the name",
    "CC0-1.0": "CC0",
    "MIT": "Permission is hereby granted",
}


class Component(NamedTuple):
    name: str
    origin: str
    licence: str
    texts: tuple[Path, ...] = ()  # Files or folders.


def _conda_packages(tree: Tree, part: str) -> Iterator[Component]:
    prefix = Path("deps", part)
    for file in (tree.build / prefix / "conda-meta").glob("*.json"):
        record = json.loads(file.read_bytes())
        if not any(prefix / path in tree.taken for path in record["files"]):
            continue
        # GCC's libraries install their licence. The others leave it in conda's cache of packages.
        installed = [tree.build / prefix / path for path in record["files"] if "share/licenses/" in path]
        cached = Path(record["extracted_package_dir"], "info/licenses")
        if not installed and not cached.is_dir() and record["name"] not in WITHOUT_TEXT:
            raise PackagingError(
                f"the licence of {record['name']} is no longer in {cached}. "
                f"Delete {(tree.build / prefix).resolve()}, and it will be installed again"
            )
        texts = {path.parent for path in installed} or {cached}
        yield Component(file.stem, "conda-forge", record["license"], tuple(texts))


def _wheels(tree: Tree) -> Iterator[Component]:
    for part, licence in WHEEL_LICENCES.items():
        if (tree.root / "deps" / part).exists():
            (about,) = (tree.build / "deps" / part).glob("*.dist-info")
            yield Component(about.stem, "PyPI", licence, tuple(about.glob("[Ll][Ii][Cc]*")))


def _go_modules(tree: Tree) -> Iterator[Component]:
    """Those that are linked into flagfall-http, and Go's own library."""
    program, go = tree.root / "bin/flagfall-http", tree.build / "deps/go"
    if not program.exists():
        return
    about = subprocess.check_output([go / "bin/go", "version", "-m", program], text=True)
    folders = {about.splitlines()[0].split()[-1]: go / "go"}
    for module, version in re.findall(r"^\tdep\t(\S+)\t(\S+)", about, re.MULTILINE):
        name = f"{module.replace('/', '_')}-{version}"
        folders[name] = tree.build / f"deps/go-modules/{module}@{version}"
    for name, folder in folders.items():
        texts = (*folder.glob("LICENSE*"), *folder.glob("NOTICE*"))
        words = "".join(file.read_text() for file in texts)
        if not (found := [licence for licence, sign in MODULE_LICENCES.items() if sign in words]):
            raise PackagingError(f"{folder} has no licence that is known")
        yield Component(name, "Go", " AND ".join(found), texts)


def _jars(tree: Tree) -> Iterator[Component]:
    for jar in tree.root.glob("deps/kafka/*.jar"):
        licences = (licence for start, licence in JAR_LICENCES.items() if jar.name.startswith(start))
        yield Component(jar.stem, "Maven", next(licences, "Apache-2.0"))


def add(tree: Tree) -> None:
    tree.copy(CHECKOUT / "LICENSE", "LICENSE")
    components = {*_wheels(tree), *_jars(tree), *_go_modules(tree)}
    components.update(*(_conda_packages(tree, part) for part in PARTS))
    for component in components:
        for text in component.texts:
            folder, files = (text.parent, [text]) if text.is_file() else (text, list(files_under(text)))
            for file in files:
                tree.copy(file, Path("licences", component.name, file.relative_to(folder)))
    rows = {f"{name:<52} {origin:<12} {licence}\n" for name, origin, licence, _ in components}
    (tree.root / "licences/README").write_text(PREFACE + "".join(sorted(rows, key=str.lower)))
