# Sourced by ./run and ./check, with $root set. When .venv is current this starts no process.

ensure_venv() {
    ready=$root/.venv/ready-$1
    if [ -x "$root/.venv/bin/python" ] && [ "$ready" -nt "$root/constraints.txt" ] &&
        [ "$ready" -nt "$root/pyproject.toml" ] && read -r made_in <"$ready" &&
        [ "$made_in" -ef "$root" ]; then
        return
    fi
    for python in python3 python3.14 python3.13 python3.12 python3.11 python; do
        if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            # Stdin and stdout belong to the command that follows, which may be speaking MCP.
            "$python" "$root/scripts/make_venv.py" "$1" </dev/null >&2
            return
        fi
    done
    echo "Pensieve needs Python 3.11 or later on PATH." >&2
    return 1
}
