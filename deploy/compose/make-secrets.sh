#!/usr/bin/env bash
# Fills a folder with a token key and PostgreSQL's login. What is already there is kept.
#
#   make-secrets FOLDER
set -euo pipefail
cd "${1:?usage: make-secrets FOLDER}"
umask 077

for name in jwt-secret postgres-password; do
    if [[ ! -s $name ]]; then od -An -N32 -tx1 -v /dev/urandom | tr -d ' \n' >"$name"; fi
done
if [[ ! -s postgres-url ]]; then
    echo "postgresql://flagfall:$(<postgres-password)@postgres:5432/flagfall" >postgres-url
fi
