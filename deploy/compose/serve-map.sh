#!/usr/bin/env bash
# Serves a map by OSRM. It is prepared in the current folder the first time, as `flagfall up` prepares it.
#
#   serve-map [FILE NAME]     NAME's ending gives FILE's format. Without a NAME, the generated city
set -euo pipefail
file=${1:-} name=${2:-}
if [[ -z $name ]]; then file=/opt/osrm/city.osm name=city.osm; fi

case $name in
*.pbf) link=source.osm.pbf ;;
*.bz2) link=source.osm.bz2 ;;
*.osm) link=source.osm ;;
*)
    echo "The map's name must end in .osm.pbf, .osm or .osm.bz2, and is $name" >&2
    exit 2
    ;;
esac
if [[ ! -f $file || ! -r $file ]]; then
    echo "The map $name must be a file that user $(id -u) can read" >&2
    exit 2
fi

# One release of OSRM cannot read another's files, and the profile is built into them.
profile=/opt/osrm/profiles/taxi.lua
prepared=$({ osrm-routed --version && cat "$profile" "$file"; } | sha256sum | cut -c1-16)
if [[ ! -d $prepared ]]; then
    rm -rf unfinished
    mkdir unfinished
    ln -s "$(realpath "$file")" "unfinished/$link"
    osrm-extract --verbosity=WARNING --profile="$profile" --output=unfinished/map "unfinished/$link"
    osrm-partition --verbosity=WARNING unfinished/map.osrm
    osrm-customize --verbosity=WARNING unfinished/map.osrm
    mv unfinished "$prepared"
fi
ln -sfn "$prepared" current # For `flagfall travel-times`.
# Any more verbose, and it logs every rider's coordinates.
exec osrm-routed --ip=0.0.0.0 --port=5000 --algorithm=MLD --verbosity=WARNING "$prepared/map.osrm"
