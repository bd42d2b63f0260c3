#compdef graphexport
# Completion for graphexport in zsh. It reads the program's own help, so it is never out of date.

# _graphexport_list SECTION COMMAND... prints NAME:MEANING for each entry under that heading.
_graphexport_list() {
    local value='()'
    [[ $1 == Options ]] && value='( [^ ]+)?'
    "${@:2}" --help 2>/dev/null | sed -En "/^$1:/,/^\$/s/^  (-., )?([^ ]+)$value *(.*)/\2:\4/p"
}

local program=${${(Q)words[1]}/#\~\//$HOME/} verb entry
local -i end_of_options=${words[(ie)--]}
local -a verbs names
local -A meanings

# The rest is the traced program's command line.
if ((end_of_options < CURRENT)); then
    shift $end_of_options words
    ((CURRENT -= end_of_options))
    _normal
    return
fi

verbs=(${(f)"$(_graphexport_list Verbs $program)"})
if [[ $words[CURRENT] == -* ]]; then
    if ((CURRENT == 2)); then
        names=(--help --version)
    else
        # A line with no verb may be short for any of these.
        for verb in ${=${(M)${verbs%%:*}:#$words[2]}:-report graph export}; do
            for entry in ${(f)"$(_graphexport_list Options $program $verb)"}; do
                meanings[${entry%%:*}]=$entry
            done
        done
        names=($meanings)
    fi
    _describe option names
elif [[ $words[2] == control ]] && ((CURRENT == 4)); then
    names=(start stop)
    _describe action names
else
    ((CURRENT == 2)) && _describe verb verbs
    _files
fi
