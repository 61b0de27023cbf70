# shellcheck shell=bash
# Installs what is missing on Debian and its relatives, and names what is needed elsewhere.

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        return 1
    fi
}

is_installed() {
    [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]
}

install_packages() {
    local package missing=()
    if ! command -v apt-get >/dev/null; then
        echo "This system has no apt-get. If the build fails, install its counterparts of: $*" >&2
        return
    fi
    for package in "$@"; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]}" >&2
    # One broken third-party source fails the update, and should not stop the install.
    as_root apt-get update -qq >&2 || true
    if ! as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        "${missing[@]}" >/dev/null; then
        echo "They could not be installed. As root, run: apt-get install ${missing[*]}" >&2
        return 1
    fi
}

# Arguments are files that list one package a line.
install_listed_packages() {
    local packages
    mapfile -t packages < <(grep -hvE '^(#|$)' "$@" | sort -u)
    install_packages "${packages[@]}"
}

# Node.js often comes from outside Debian, and any that is there will do.
install_node() {
    command -v npm >/dev/null || install_packages nodejs npm
}

# Installs the locked npm packages of a folder, unless they are there already.
install_npm_packages() {
    local stamp=$1/node_modules/.installed-lock.json
    cmp -s "$1/package-lock.json" "$stamp" && return
    (cd "$1" && npm ci --no-audit --no-fund --loglevel=error >&2)
    cp "$1/package-lock.json" "$stamp"
}
