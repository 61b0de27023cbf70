# shellcheck shell=bash
# shellcheck source=scripts/lib/packages.sh
source "$(dirname "${BASH_SOURCE[0]}")/packages.sh"

# Makes the named targets of the release build. Run it from the repository's root.
# Every released deploy/install.sh calls it by this name.
build_release() {
    install_listed_packages scripts/packages/build.txt
    install_node # for the web page, whose packages the build installs
    cmake --preset release --log-level=WARNING >/dev/null
    cmake --build --preset release --target "$@"
}
