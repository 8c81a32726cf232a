#!/usr/bin/env bash
# Installs one part of the locked toolchain into FOLDER/PART. Nothing here needs root.
#
#   install.sh FOLDER PART     PART is the name of a lock in this folder
set -euo pipefail
shopt -s nullglob
here=$(cd "$(dirname "$0")" && pwd)
deps=${1:?usage: install.sh FOLDER PART}
part=${2:?usage: install.sh FOLDER PART}

install_conda() {
    local conda
    if ! conda=$(command -v micromamba || command -v mamba || command -v conda); then
        echo "Flagfall installs its compiler and servers with micromamba, mamba or conda," \
            "and none of them is on PATH. Install micromamba (https://mamba.readthedocs.io)" \
            "and run this again."
        return 1
    fi
    # One at a time, since they all unpack into the same cache of packages.
    flock --close "$deps" "$conda" create --yes --prefix "$deps/$part" --channel conda-forge --override-channels \
        --file "$here/$part.lock"
}

install_wheels() {
    "$deps/main/bin/python" -m pip install --no-deps --require-hashes --only-binary :all: "$@"
}

# With main's compiler, and the part's own Python and headers.
install_sources() {
    local compiler=$deps/main/bin/x86_64-conda-linux-gnu
    CC=$compiler-gcc CXX=$compiler-g++ CPPFLAGS="-I$deps/$part/include" "$deps/$part/bin/python" -m pip install \
        --no-deps --require-hashes --no-build-isolation --no-cache-dir --requirement "$here/$part.sources"
}

install_jars() {
    # conda's Java has a trust store of its own, which lacks authorities that were added to this system.
    local store
    for store in /etc/ssl/certs/java/cacerts /etc/pki/java/cacerts; do
        if [[ -r $store ]]; then export MAVEN_OPTS="-Djavax.net.ssl.trustStore=$store ${MAVEN_OPTS:-}"; fi
    done
    JAVA_HOME="$deps/main/lib/jvm" "$deps/main/bin/mvn" --batch-mode --update-snapshots \
        --file "$here/$part.pom.xml" -DoutputDirectory="$deps/$part" \
        org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies &&
        (cd "$deps/$part" && LC_ALL=C && sha256sum -- *.jar) | diff - "$here/$part.lock"
}

install_part() {
    case $part in
    # conda-forge has no grpcio for the gRPC that Arrow needs.
    main) install_conda && install_wheels --requirement "$here/main.wheels" ;;
    osrm | supervisor | webhooks | browser) install_wheels --target "$deps/$part" --requirement "$here/$part.lock" ;;
    peer | failover) install_conda && install_sources ;;
    kafka | connectors) install_jars ;;
    *) install_conda ;;
    esac
}

if [[ $(uname -sm) != "Linux x86_64" ]]; then
    echo "Flagfall's toolchain is locked for Linux on x86-64, and this is $(uname -sm)." >&2
    exit 1
fi
# A checkout can touch a lock without changing it.
locks=("$here/$part".{lock,wheel[s],source[s]})
if cat "${locks[@]}" | cmp -s - "$deps/$part/.installed"; then
    touch "$deps/$part/.installed"
    exit 0
fi

echo "Installing $part into $deps/$part" >&2
mkdir -p "$deps"
rm -rf "${deps:?}/$part"
if ! install_part >"$deps/$part.log" 2>&1; then
    tail -n 30 "$deps/$part.log" >&2
    echo "Could not install $part. The whole log is $deps/$part.log" >&2
    exit 1
fi
cat "${locks[@]}" >"$deps/$part/.installed"
