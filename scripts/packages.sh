# shellcheck shell=sh
# Sourced by the scripts that install what they need. Each need is a test and a package list.

missing=

manager() {
    for name in apt-get dnf apk brew; do
        if command -v $name >/dev/null; then
            echo $name
            return
        fi
    done
}

has() {
    command -v "$1" >/dev/null
}

has_library() {
    pkg-config --exists "$1" 2>/dev/null
}

# usage: want APT DNF APK BREW, each the packages for that manager, or - for none
want() {
    case $(manager) in
    dnf) shift 1 ;;
    apk) shift 2 ;;
    brew) shift 3 ;;
    esac
    [ "$1" = - ] || missing="$missing $1"
}

as_root() {
    if [ "$(id -u)" = 0 ]; then
        "$@"
    elif has sudo; then
        sudo "$@"
    elif has doas; then
        doas "$@"
    else
        echo "That needs root, and there is no sudo. Install them, and run this again." >&2
        return 1
    fi
}

# shellcheck disable=SC2086 # a list of words
install_missing() {
    [ -n "$missing" ] || return 0
    if [ -z "$(manager)" ]; then
        echo "Found no apt, dnf, apk or brew. Install the equivalents of:$missing" >&2
        return 1
    fi
    echo "Installing with $(manager):$missing" >&2
    case $(manager) in
    apt-get)
        as_root apt-get update -qq || true
        as_root env DEBIAN_FRONTEND=noninteractive \
            apt-get install -y -qq --no-install-recommends $missing
        ;;
    dnf) as_root dnf install -y $missing ;;
    apk) as_root apk add $missing ;;
    brew) brew install $missing ;;
    esac >&2
    missing=
}

want_build_tools() {
    echo '#include <stdio.h>' | "${CC:-cc}" -E -x c - >/dev/null 2>&1 ||
        want 'gcc libc6-dev' 'gcc glibc-devel' 'build-base linux-headers' -
    has make || want make make make make
    has pkg-config || want pkg-config pkgconf-pkg-config pkgconf pkgconf
    has_library jansson || want libjansson-dev jansson-devel jansson-dev jansson
    [ -e /usr/include/linux/sock_diag.h ] || want linux-libc-dev kernel-headers linux-headers -
}

want_test_tools() {
    has_library criterion || want libcriterion-dev criterion-devel criterion-dev criterion
    has pmap || want procps procps-ng procps-ng -
}

cpus() {
    getconf _NPROCESSORS_ONLN 2>/dev/null || echo 2
}
