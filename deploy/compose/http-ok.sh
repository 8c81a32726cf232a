#!/usr/bin/env bash
# A health check, for images that have no curl. It succeeds if this container answers GET PATH with 200.
#
#   http-ok PORT PATH
set -euo pipefail
port=${1:?usage: http-ok PORT PATH}
path=${2:?usage: http-ok PORT PATH}

exec 3<>"/dev/tcp/127.0.0.1/$port"
printf 'GET %s HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n' "$path" >&3
answer=$(timeout 5 cat <&3)
echo "$answer" # `docker inspect` shows it, and a service's says what it is waiting for.
[[ $answer == HTTP/1.?\ 200\ * ]]
