#!/bin/sh
# Checks the types as macOS and Windows would see them. An argument names another mypy.
set -eu
cd "$(dirname "$0")/.."
mypy=${1:-.venv/bin/mypy}
"$mypy" --platform darwin --cache-dir .mypy_cache/darwin
# Windows never imports these two.
"$mypy" --platform win32 --cache-dir .mypy_cache/win32 \
    --follow-imports silent --exclude 'wrap/(terminal|signals)\.py'
