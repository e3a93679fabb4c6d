# Shell functions for installing Debian and Ubuntu packages. Source this file.

has_apt() {
    command -v apt-get >/dev/null && command -v dpkg-query >/dev/null
}

# Ubuntu 24.04 and Debian 13 renamed some libraries to NAMEt64, which apt finds by the old name.
is_installed() {
    dpkg-query -W -f '${Status}\n' "$1" "$1t64" 2>/dev/null | grep -q ' ok installed$'
}

# Install those of the arguments that are missing. Without root, print the command and fail.
install_missing() {
    missing=
    for package in "$@"; do
        is_installed "$package" || missing="$missing $package"
    done
    [ -n "$missing" ] || return 0
    if [ "$(id -u)" != 0 ]; then
        echo "Some system packages are missing. Run this, then run make again:" >&2
        echo "  sudo apt-get update && sudo apt-get install -y$missing" >&2
        return 1
    fi
    # One unreachable source fails the update, though the others may have all that is needed.
    apt-get update -q || true
    # shellcheck disable=SC2086
    DEBIAN_FRONTEND=noninteractive apt-get install -y -q --no-install-recommends $missing
}
