#!/bin/sh
# usage: manpage.sh GRAPHEXPORT OUTPUT
# Writes the manual page from the program's own help, so that the two cannot differ.
set -eu

version=$("$1" --version)
help=$("$1" --help)
for topic in $(printf '%s\n' "$help" | sed -En '/^Verbs:/,/^$/s/^  ([^ ]+).*/\1/p'); do
    help=$(printf '%s\n\nTopic: %s\n' "$help" "$topic" && "$1" "$topic" --help)
done
printf '%s\n' "$help" | awk -v version="$version" -f "$(dirname "$0")/manpage.awk" >"$2"
