#!/usr/bin/env bash
# Installs etwlens on Linux. It needs no checkout, and leaves none behind.
set -euo pipefail

usage() {
    cat <<'END'
Usage: install.sh --package FILE-OR-URL [--sha256 HEX] [--root FOLDER]
       install.sh --git URL [--tag TAG] [--prefix FOLDER]

  --package  a .deb, installed with apt
  --sha256   its checksum, from the release's SHA256SUMS
  --root     install into this folder and not the running system, with no dependencies
  --git      a repository to build from; on Debian, missing build packages are installed
  --tag      the tag or branch to build (default: the repository's main branch)
  --prefix   where to install (default: /usr/local, which also prepares the systemd service)
END
}

fail() {
    echo "install.sh: $*" >&2
    exit 1
}

privileged() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

install_package() {
    local file=$work/etwlens.deb
    if [[ $package == http://* || $package == https://* ]]; then
        curl -fsSL --proto-redir =https -o "$file" "$package"
    else
        cp -- "$package" "$file"
    fi
    [[ -z $sha256 || $(sha256sum <"$file") == "${sha256,,} "* ]] || fail "$package does not have that checksum."
    if [[ -n $root ]]; then
        mkdir -p "$root"/var/lib/dpkg/{info,updates}
        touch "$root/var/lib/dpkg/status"
        PATH=$PATH:/usr/sbin:/sbin dpkg --root "$root" --log /dev/null --force-not-root --force-depends \
            --force-script-chrootless --install "$file"
        return
    fi
    chmod a+rX "$work" "$file" # apt reads it as another user
    privileged apt-get update -qq || true
    privileged env DEBIAN_FRONTEND=noninteractive apt-get install -y --reinstall "$file"
    echo "Start the service with: sudo systemctl enable --now etwlens"
}

prepare_service() {
    local config=/etc/etwlens/etwlens.conf
    privileged systemd-sysusers "$prefix/lib/sysusers.d/etwlens.conf"
    [[ -e $config ]] || privileged install -D -m 640 -g etwlens "$prefix/share/etwlens/etwlens.conf" "$config"
    [[ -d /var/lib/etwlens ]] || privileged install -d -m 700 -o etwlens -g etwlens /var/lib/etwlens
    privileged systemctl daemon-reload
    privileged systemctl try-restart etwlens.service
    echo "Start the service with: sudo systemctl enable --now etwlens"
}

install_from_git() {
    git -c advice.detachedHead=false clone --quiet --depth 1 ${tag:+--branch "$tag"} -- "$repository" "$work/source" ||
        fail "could not fetch ${tag:-the main branch} from $repository."
    cd "$work/source"
    # shellcheck source=scripts/lib/build.sh
    source scripts/lib/build.sh
    build_release etwlens
    if mkdir -p "$prefix" 2>/dev/null && [[ -w $prefix ]]; then
        cmake --install build --strip --prefix "$prefix" >/dev/null
    else
        privileged cmake --install build --strip --prefix "$prefix" >/dev/null
    fi
    echo "Installed $("$prefix/bin/etwlens" --version) as $prefix/bin/etwlens."
    if [[ $prefix =~ ^/usr(/local)?$ && -d /run/systemd/system ]]; then prepare_service; fi
}

package='' sha256='' root='' repository='' tag='' prefix=/usr/local
while (($#)); do
    if [[ $1 == --help || $1 == -h ]]; then
        usage
        exit
    fi
    (($# > 1)) || fail "$1 needs a value. See --help."
    case $1 in
    --package) package=$2 ;;
    --sha256) sha256=$2 ;;
    --root) root=$(realpath -m -- "$2") ;;
    --git) repository=$2 ;;
    --tag) tag=$2 ;;
    --prefix) prefix=$(realpath -m -- "$2") ;;
    *) fail "there is no flag $1. See --help." ;;
    esac
    shift 2
done

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
if [[ -n $package && -z $repository$tag && $prefix == /usr/local ]]; then
    install_package
elif [[ -n $repository && -z $package$sha256$root ]]; then
    install_from_git
else
    usage >&2
    exit 1
fi
