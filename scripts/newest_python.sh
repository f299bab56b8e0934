#!/bin/sh
# Runs the quick tests on the newest Python that we support. Arguments go to pytest.
set -eu
cd "$(dirname "$0")/.."
version=3.14
python=$PWD/build/python-$version
# A venv has absolute paths, and build/ may be shared between clones.
venv=$python-venv-$(pwd -P | cksum | cut -d ' ' -f 1)

if [ ! -x "$python/bin/python" ]; then
    micromamba create -y -q -p "$python" -c conda-forge "python=$version.*=*_cp${version%.*}${version#*.}"
fi
wanted=$(cat constraints.txt pyproject.toml | cksum)
if [ "$(cat "$venv/ready" 2>/dev/null)" != "$wanted" ]; then
    "$python/bin/python" -m venv "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check \
        --constraint constraints.txt --editable '.[dev]'
    echo "$wanted" >"$venv/ready"
fi
exec "$venv/bin/python" -m pytest -n auto --maxprocesses 4 "$@"
