#!/usr/bin/env bash
# Imports the map that serve-map has prepared, by its link, whose name gives the file's format.
exec flagfall import-map --map /var/lib/flagfall/maps/current/source.osm*
