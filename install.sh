#!/bin/sh
# Installs or upgrades Pensieve for this user, and links it as ~/.local/bin/pensieve.
#
#     sh install.sh [--no-start] [URL-or-path]
#     curl -fsSL ADDRESS-OF-THIS-FILE | sh -s -- URL
#
# Nothing runs before the last line, so a download that is cut short does nothing.
set -eu

usage="Usage: install.sh [--no-start] [the git URL or the path of Pensieve's repo]"

say() { printf '%s\n' "$*" >&2; }
fail() { say "install.sh: $*" && exit 1; }
has() { command -v "$1" >/dev/null 2>&1; }
is_clone() { grep -qs '^name = "pensieve-context"' "$1/pyproject.toml"; }
# Isolated, because the caller's folder may hold a pip.py or a venv.py.
is_recent() { "$1" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; }

check_git() {
    has git || fail "Pensieve needs git 2.31 or later, and there is no git on PATH."
    case $(git --version) in
    "git version 1."* | "git version 2."[0-9].* | "git version 2."[12][0-9].* | "git version 2.30."*)
        fail "Pensieve needs git 2.31 or later, and this is $(git --version)." ;;
    esac
}

# Sets $clone, and $package for the installer.
fetch() {
    if [ -d "$1" ]; then
        clone=$(CDPATH='' cd -- "$1" && pwd -P)
        package=$clone
        if is_clone "$clone"; then return; fi
        [ -f "$clone/HEAD" ] || fail "$1 is not Pensieve's repo."
        url=file://$clone
    else
        case $1 in
        *://*) url=${1#git+} ;;
        *@*:*) url=ssh://${1%%:*}/${1#*:} ;;
        *) fail "$1 is neither a folder nor a git URL." ;;
        esac
    fi
    say "Fetching Pensieve."
    clone=$scratch/clone
    git clone --quiet --depth 1 -- "$url" "$clone" || fail "The repo could not be cloned."
    is_clone "$clone" || fail "That is not Pensieve's repo."
    # By its URL and not from this copy, so that Pensieve knows where to look for releases.
    package=git+$url
}

make_environment() {
    if is_recent "$python" && "$python" -I -m pip --version >/dev/null 2>&1; then return; fi
    rm -rf "$venv"
    mkdir -p "${venv%/*}"
    if has uv; then
        # Seeded with pip, by which Pensieve tells people to add its extras.
        uv venv --quiet --seed --no-project --python '>=3.11' "$venv" && return
        fail "uv could not make an environment with Python 3.11 or later."
    fi
    for each in python3 python3.14 python3.13 python3.12 python3.11 python; do
        if is_recent "$each"; then
            "$each" -I -m venv "$venv" >&2 && return
            rm -rf "$venv"
            fail "$each cannot make an environment. On Debian and Ubuntu, install python3-venv."
        fi
    done
    fail "Pensieve needs Python 3.11 or later on PATH, or uv, which fetches one."
}

install_package() {
    say "Installing into $venv. The first time, this takes a minute or two."
    # By a plain name: uv would split a path at its spaces.
    cp "$clone/constraints.txt" "$scratch/constraints.txt"
    if has uv; then
        (cd "$scratch" && uv pip install --quiet --python "$python" --compile-bytecode \
            --constraint constraints.txt --reinstall-package pensieve-context "$package")
        return
    fi
    set -- "$python" -I -m pip --disable-pip-version-check install --quiet
    "$@" --constraint "$scratch/constraints.txt" "$package" || return
    # To pip, newer code from a URL is installed already if its version is the same.
    if [ -n "$is_upgrade" ]; then "$@" --force-reinstall --no-deps "$package"; fi
}

main() {
    origin='' starts=yes
    for argument; do
        case $argument in
        --no-start) starts= ;;
        -h | --help) echo "$usage" && return ;;
        -*) fail "There is no option $argument. $usage" ;;
        *) [ -z "$origin" ] || fail "$usage" && origin=$argument ;;
        esac
    done
    if [ -z "$origin" ]; then
        [ -f "$0" ] && origin=$(dirname -- "$0") && is_clone "$origin" ||
            fail "Say where Pensieve is. $usage"
    fi
    [ -n "${HOME:-}" ] || fail "HOME is not set."
    venv=${XDG_DATA_HOME:-$HOME/.local/share}/pensieve/venv
    python=$venv/bin/python bin=$HOME/.local/bin is_upgrade=
    if [ -e "$bin/pensieve" ]; then
        [ "$(readlink "$bin/pensieve")" = "$venv/bin/pensieve" ] ||
            fail "$bin/pensieve was not put there by this script. Uninstall or move it first."
    fi
    if [ -e "$venv/bin/pensieve" ]; then is_upgrade=yes; fi
    check_git

    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    trap 'exit 130' INT TERM
    fetch "$origin"
    make_environment
    install_package || fail "Installing failed, for the reason above."
    version=$("$venv/bin/pensieve" --version) || fail "It was installed, but does not run."
    mkdir -p "$bin"
    ln -sf "$venv/bin/pensieve" "$bin/pensieve"

    echo "Installed $version as $bin/pensieve."
    case :$PATH: in
    *:"$bin":*) ;;
    *) echo "That folder is not on your PATH. Add to your shell's profile: export PATH=\"\$HOME/.local/bin:\$PATH\"" ;;
    esac
    echo "Connect your agents with: pensieve integrate recommended"
    if [ -n "$starts" ] && [ -t 1 ] && [ -z "${CI:-}" ]; then
        rm -rf "$scratch"
        exec "$bin/pensieve"
    fi
    echo "Open the app with: pensieve"
}

# When this file comes through a pipe, nothing that it starts may read from that.
main "$@" </dev/null
