# shellcheck shell=bash
# Completion for graphexport in bash. It reads the program's own help, so it is never out of date.

# _graphexport_list SECTION COMMAND... prints the names under that heading of the command's help.
_graphexport_list() {
    "${@:2}" --help 2>/dev/null | sed -En "/^$1:/,/^\$/s/^  (-., )?([^ ]+).*/\2/p"
}

_graphexport() {
    local program=${1/#\~\//$HOME/} typed=$2 verbs verb names='' i
    verbs=$(_graphexport_list Verbs "$program")
    COMPREPLY=()

    # After --, the rest is the traced program's command line.
    for ((i = 1; i < COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i]} == -- ]]; then
            ((i + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$typed")
            return 0
        fi
    done

    if ((COMP_CWORD == 1)); then
        [[ $typed == -* ]] && names='--help --version' || names=$verbs
    elif [[ $typed == -* ]] && grep -qxFe "${COMP_WORDS[1]}" <<<"$verbs"; then
        names=$(_graphexport_list Options "$program" "${COMP_WORDS[1]}")
    elif [[ $typed == -* ]]; then
        # A line with no verb may be short for any of these.
        names=$(for verb in report graph export; do
            _graphexport_list Options "$program" "$verb"
        done | sort -u)
    elif [[ ${COMP_WORDS[1]} == control ]] && ((COMP_CWORD == 3)); then
        mapfile -t COMPREPLY < <(compgen -W 'start stop' -- "$typed")
        return 0
    fi
    mapfile -t COMPREPLY < <(
        compgen -W "$names" -- "$typed"
        compgen -f -- "$typed"
    )
}

complete -o filenames -o bashdefault -o default -F _graphexport graphexport
