# shellcheck shell=bash
# shellcheck source=scripts/lib/packages.sh
source "$(dirname "${BASH_SOURCE[0]}")/packages.sh"

# Builds build/etwlens, and any other targets named. Run it from the repository's root.
build_program() {
    install_listed_packages scripts/packages/build.txt
    cmake --preset release --log-level=WARNING >/dev/null
    cmake --build --preset release --target etwlens "$@"
}
