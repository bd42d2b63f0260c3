# shellcheck shell=bash
# The lint steps of tools/check. Each sets up what it needs and fails if its linter objects.

# Prints the project's files whose names match one of the globs.
files_named() {
    local glob tests=()
    for glob; do
        tests+=(-o -name "$glob")
    done
    find .ci agent include schema tests tools -type f \( -false "${tests[@]}" \) | sort
}

# Prints the project's files without a suffix whose #! line matches the regular expression.
scripts_for() {
    files_named '*' | grep -v '\.[^/]*$' |
        xargs -d '\n' awk "FNR == 1 && /^#!.*$1/ { print FILENAME } { nextfile }"
}

python_files() {
    files_named '*.py' && scripts_for python
}

# linter ENVIRONMENT COMMAND... runs a pinned linter with the files on stdin as last arguments.
linter() {
    CONDA_PREFIX=$ENVIRONMENTS/$1 PATH=$ENVIRONMENTS/$1/bin:$PATH xargs -d '\n' "${@:2}"
}

step_format() {
    require_formatters
    files_named '*.[ch]' '*.cu' '*.cuh' '*.cpp' | linter format clang-format --dry-run --Werror
}

step_ruff() {
    require_formatters
    local status=0
    python_files | linter format ruff check --no-cache || status=1
    python_files | linter format ruff format --no-cache --diff || status=1
    return $status
}

# Shows only the findings: the analyzer's path to one runs to hundreds of lines of macros.
# One file a process, or clang-tidy 14 takes every va_list after the first file for uninitialized.
step_tidy() {
    require_linters
    use_core
    build_plain
    files_named '*.c' |
        linter lint -n 1 -P "$(nproc)" clang-tidy --quiet -p "$TREES/plain" "$@" 2>&1 |
        sed -En '/(^|: )([Ee]rror|xargs)/p'
}

step_full_tidy() {
    step_tidy --extra-arg={-Xclang,-analyzer-config,-Xclang,max-nodes=225000}
}

# A folder at a time, as each is a program whose modules import their neighbours. The tests' Python
# has the types of the packages that they import.
step_mypy() {
    require_linters
    require_test_python
    local files folder status=0
    files=$(python_files | grep -v '^tests/')
    while read -r folder; do
        grep "^$folder/[^/]*$" <<<"$files" |
            linter lint mypy --strict --scripts-are-modules --cache-dir "$TREES/mypy/$folder" \
                --python-executable "$ENVIRONMENTS/test/bin/python" || status=1
    done < <(xargs -d '\n' dirname <<<"$files" | sort -u)
    return $status
}

step_shell() {
    require_linters
    { files_named '*.sh' '*.bash' && scripts_for '[\/ ](ba)?sh( |$)'; } |
        linter lint shellcheck --external-sources
}

step_js() {
    require_linters
    files_named '*.js' '*.mjs' | linter lint eslint --config .eslint.config.mjs --max-warnings 0
}
