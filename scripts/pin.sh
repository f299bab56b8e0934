#!/bin/sh
# Rewrites constraints.txt with the newest versions that pyproject.toml allows.
set -eu
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
python3 -m venv "$scratch"
"$scratch/bin/pip" install --quiet --prefer-binary '.[dev]'
{
    echo "# The versions that ./run and ./check install. Written by scripts/pin.sh."
    "$scratch/bin/pip" list --format=freeze --exclude pensieve-context --exclude pip --exclude setuptools
} >constraints.txt
