#!/usr/bin/env bash
# Solves toolchain/NAME.in afresh and writes toolchain/NAME.lock. Needs micromamba and python3.
set -euo pipefail
cd "$(dirname "$0")"
name=${1:?usage: relock.sh NAME}

lock=$(micromamba create --dry-run --json --yes --prefix "$(mktemp -u)" \
    --channel conda-forge --override-channels --file "$name.in" | python3 -c '
import json, sys
for package in sorted(json.load(sys.stdin)["actions"]["LINK"], key=lambda package: package["name"]):
    print("{name}=={version}[build={build},sha256={sha256}]".format(**package))')
printf '%s\n' "$lock" >"$name.lock"
