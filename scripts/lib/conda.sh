# shellcheck shell=bash
# For checks whose program Debian lacks.

# Puts a conda-forge package's programs on PATH, or ends the check as skipped.
need_conda() {
    local prefix=${XDG_CACHE_HOME:-$HOME/.cache}/etwlens/conda/${1//[^A-Za-z0-9._-]/_}
    if [[ ! -e $prefix/.whole ]]; then
        if ! command -v micromamba >/dev/null; then
            echo "Skipped: this check needs $1 from conda-forge. Install micromamba, and it is fetched for you."
            exit 77
        fi
        rm -rf "$prefix"
        micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$1" >&2
        touch "$prefix/.whole"
    fi
    export PATH=$PATH:$prefix/bin
    export CONDA_PACKAGE_PREFIX=$prefix
}
