"""What goes into a package."""

import compileall
import py_compile
import subprocess
from fnmatch import fnmatch
from pathlib import Path

from packager.prefixes import POSTGRES_PROGRAMS
from packager.tree import CHECKOUT, PackagingError, Tree, files_under, is_elf

SERVICES = ("location-gateway", "matching", "ride", "trail-writer")
LIBRARIES = "deps/main/lib"
MANUAL = ("docs", "examples", "proto/flagfall")

POSTGRES = (
    *(f"bin/{name}" for name in POSTGRES_PROGRAMS),
    *("lib/plpgsql.so", "lib/dict_snowball.so", "share/extension/plpgsql*"),
    *("lib/pg_trgm.so", "share/extension/pg_trgm*", "lib/unaccent.so", "share/extension/unaccent*"),
    *("share/postgres.bki", "share/*.sql", "share/*.sample", "share/sql_features.txt"),
    *("share/timezonesets", "share/tsearch_data"),
)
MAP_TOOLS = ("bin/osmium", "bin/ogr2ogr", "share/proj/proj.db", "share/gdal/ogrvrt.xsd")
REDIS = ("bin/redis-server", "bin/redis-cli")

PYTHON = "deps/main/lib/python3.12"
UNUSED_PYTHON = (
    *("site-packages/*", "config-*", "ensurepip/*", "idlelib/*", "lib2to3/*", "pydoc_data/*", "test/*"),
    *("tkinter/*", "turtle*", "venv/*", "_sysconfigdata*"),
    *(f"lib-dynload/{name}*" for name in ("_crypt", "_curses", "_sqlite3", "_tkinter", "nis", "readline")),
    *("lib-dynload/*test*", "lib-dynload/*xx*"),
)

JAVA = "deps/main/lib/jvm"
KAFKA_MODULES = (
    *("java.base", "java.desktop", "java.logging", "java.management", "java.naming", "java.security.jgss"),
    *("java.security.sasl", "java.sql", "java.xml", "jdk.management", "jdk.unsupported"),
)
# Kafka wants java.desktop only for java.beans. These would bring in X11, fonts and sound.
DESKTOP_LIBRARIES = ("*awt*", "fontmanager", "javajpeg", "jsound", "lcms", "mlib_image", "splashscreen")


def add_flagfall(tree: Tree) -> None:
    """The services and the command."""
    programs = tree.find("bin/flagfall", *(f"bin/flagfall-{name}" for name in SERVICES), "libexec")
    tree.add_built(programs, LIBRARIES, "lib", "deps/protobuf-c/lib")
    # S2 has a prefix of its own, but shares a process, and so a C++ runtime, with the main one's libraries.
    s2 = [path for path in tree.taken if path.is_relative_to("deps/s2")]
    tree.set_library_path([Path("lib/libff_geo.so"), *s2], LIBRARIES, "deps/s2/lib")


def add_http(tree: Tree) -> None:
    """With the files that it serves."""
    tree.add(tree.find("bin/flagfall-http", "share"))


def add_importer(tree: Tree) -> None:
    """What `flagfall import-map` runs."""
    tree.add(tree.find("local", "deps/main/bin/psql", *(f"deps/maps/{pattern}" for pattern in MAP_TOOLS)))
    _add_python(tree)


def add_local_stack(tree: Tree) -> None:
    """What `flagfall up` runs."""
    tree.add(tree.find(*(f"deps/main/{pattern}" for pattern in POSTGRES + REDIS)))
    tree.add(tree.find("deps/kafka/*.jar", "deps/main/share/zoneinfo", "deps/supervisor/supervisor"))
    tree.add(tree.find("deps/rclone/bin/rclone"))
    tree.add(tree.find("deps/osrm/.installed", "deps/osrm/osrm/share/profiles"))
    routers = (f"deps/osrm/osrm/bin/osrm-{name}" for name in ("extract", "partition", "customize", "routed"))
    tree.add_built(tree.find(*routers), LIBRARIES)
    add_importer(tree)
    _add_java(tree)


def add_manual(tree: Tree) -> None:
    """With the messages' Python classes, which the examples import."""
    tree.add(tree.find("python/flagfall"))
    for file in [*CHECKOUT.glob("*.md"), *(f for name in MANUAL for f in files_under(CHECKOUT / name))]:
        tree.copy(file, file.relative_to(CHECKOUT))


def _add_python(tree: Tree) -> None:
    def is_used(path: Path) -> bool:
        return not any(fnmatch(str(path), f"{PYTHON}/{pattern}") for pattern in UNUSED_PYTHON)

    tree.add([*tree.find("deps/main/bin/python"), *filter(is_used, tree.find(PYTHON))])
    # Where the package is read-only, every command would otherwise compile these again.
    by_hash = py_compile.PycInvalidationMode.CHECKED_HASH
    for folder in (tree.root / PYTHON, tree.root / "local", tree.root / "deps/supervisor"):
        if folder.exists() and not compileall.compile_dir(
            folder, quiet=1, stripdir=tree.root, invalidation_mode=by_hash
        ):
            raise PackagingError(f"the Python in {folder} does not compile")


def _add_java(tree: Tree) -> None:
    """Only the modules that Kafka needs."""
    options = [f"--add-modules={','.join(KAFKA_MODULES)}", "--generate-cds-archive", "--no-header-files"]
    options += [
        "--exclude-files=" + ",".join(f"/java.desktop/lib/lib{name}.so" for name in DESKTOP_LIBRARIES)
    ]
    jlink = tree.build / JAVA / "bin/jlink"
    subprocess.check_output([jlink, *options, "--no-man-pages", "--output", tree.root / JAVA])
    (tree.root / JAVA / "lib/server/classes_nocoops.jsa").unlink()  # For heaps of over 32 GB.
    programs = [file.relative_to(tree.root) for file in files_under(tree.root / JAVA) if is_elf(file)]
    tree.set_library_path(programs, f"{JAVA}/lib", f"{JAVA}/lib/server", LIBRARIES)
    tree.taken.update(programs)
