#!/bin/sh
# usage: manpage.sh GRAPHEXPORT VERSION FOLDER
# Writes graphexport.1 and a page for each verb from the program's own help, so they cannot differ.
set -eu
PATH=$(dirname "$1"):$PATH version=$2 folder=$3

# page COMMAND SUMMARY RELATED. Hyphenation is off, as it would split variables' names.
page() {
    name=$(echo "$1" | tr ' ' -)
    printf '[NAME]\n%s \\- %s\n.nh\n[SEE ALSO]\n%s, and the manual in share/doc/graphagent/docs\n' \
        "$name" "$2" "$3" |
        help2man --include=/dev/stdin --no-info --source="graphagent $version" \
            --version-string="$version" --output="$folder/$name.1" "$1"
}

mkdir -p "$folder"
page graphexport "record the execution graph of a CUDA program and report on it" \
    "graphexport-VERB(1) for each verb, dot(1), sqlite3(1)"
graphexport --help | sed -n '/^Verbs:/,/^$/s/^  //p' | while read -r verb summary; do
    page "graphexport $verb" "$summary" "graphexport(1)"
done
