#!/bin/sh
# Starts the next `pi` on PATH with Pensieve's collector of evidence.
# `pensieve evidence uninstall pi --scope managed` takes this away.
set -f
IFS=:
for folder in $PATH; do
  real="${folder:-.}/pi"
  if [ -f "$real" ] && [ -x "$real" ] && ! [ "$real" -ef "$0" ]; then
    # These start no session, and must come first.
    case "$1" in install | remove | uninstall | update | list | config | auth | mcp) exec "$real" "$@" ;; esac
    exec "$real" --extension @EXTENSION@ "$@"
  fi
done
echo "pi: this is Pensieve's launcher, and PATH has no other pi for it to start." >&2
exit 127
