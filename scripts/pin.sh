#!/bin/sh
# Rewrites constraints.txt with the newest versions that pyproject.toml allows.
set -eu
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
python3 -m venv "$scratch"
# The pins must suit every Python 3.11. Later versions of soupsieve refuse Debian 12's, 3.11.2.
"$scratch/bin/pip" install --quiet --prefer-binary '.[dev]' 'soupsieve<3'
{
    echo "# The versions that ./run and ./check install. Written by scripts/pin.sh."
    "$scratch/bin/pip" list --format=freeze --exclude pensieve-context --exclude pip --exclude setuptools
} >constraints.txt
