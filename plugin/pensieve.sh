#!/bin/sh
# Runs the installed Pensieve for the plugin. With none, hooks add nothing and the server says why.

# Claude Code may have been started from the desktop, without the user's PATH.
program=$HOME/.local/bin/pensieve
[ -x "$program" ] || program=$(command -v pensieve) || program=

if [ -z "$program" ]; then
    [ "${1:-}" = mcp ] || exit 0
    echo "Pensieve is not installed: run install.sh from the repo that this plugin came from." >&2
    exit 1
fi

if [ "${1:-}" = instructions ]; then
    grep -qs '<!-- pensieve:start -->' "${CLAUDE_CONFIG_DIR:-$HOME/.claude}/CLAUDE.md" ||
        cat "$(dirname "$0")/instructions.md"
    exit 0
fi

exec "$program" "$@"
