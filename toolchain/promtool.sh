#!/usr/bin/env bash
# Unpacks promtool from this system's apt sources into FOLDER, without root. conda-forge's Prometheus lacks it.
#
#   promtool.sh FOLDER
set -euo pipefail
folder=${1:?usage: promtool.sh FOLDER}

if ! command -v apt-get >/dev/null; then
    echo "promtool is taken from Debian's or Ubuntu's packages, and this system has no apt-get." \
        "Install it from a Prometheus release, and run: make check-deploy PROMTOOL=/path/to/promtool" >&2
    exit 1
fi

echo "Installing promtool into $folder" >&2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$scratch/lists/partial" "$folder"
apt=(apt-get -qq -o "Dir::State::Lists=$scratch/lists" -o "Dir::Cache=$scratch" -o APT::Sandbox::User=)

"${apt[@]}" update
# Older releases have it in the server's package, and newer ones in its own.
(cd "$scratch" && "${apt[@]}" download '?or(?exact-name(promtool),?exact-name(prometheus))')
for package in "$scratch"/*.deb; do dpkg-deb --extract "$package" "$scratch/files"; done
install "$scratch/files/usr/bin/promtool" "$folder/promtool"
