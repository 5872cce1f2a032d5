#!/bin/sh
# Knows which Debian packages the project needs.
#   setup.sh check          names the packages that the build lacks, and fails if there are any
#   setup.sh install        installs what building and `make check` lack
#   setup.sh install lint   also installs what `make lint` lacks
#                           (or another purpose from the first column below)
set -eu

# Each row: when it is needed, the package, and what proves that it is there.
needs() {
    cat <<'ROWS'
build make program make
build gcc program cc
build libc6-dev header stdio.h
build libyaml-dev header yaml.h
build libjansson-dev header jansson.h
build libpcre2-dev header pcre2.h
build libxxhash-dev header xxhash.h
build valgrind header valgrind/callgrind.h
run libcmocka-dev header cmocka.h
run diffutils program diff
run git program git
run pkgconf program pkg-config
run locales file /usr/share/i18n/locales/de_DE
run hyperfine program hyperfine
run graphviz program dot
bench time program /usr/bin/time
coverage gcovr program gcovr
fuzz clang program clang
fuzz libclang-rt-dev package libclang-rt-dev
lint clang-format program clang-format
lint clang-tidy program clang-tidy
lint shellcheck program shellcheck
python python3-venv module ensurepip
torch g++ program g++
torch python3-dev program /usr/bin/python3-config
ROWS
}

present() {
    case $1 in
    program) command -v "$2" >/dev/null ;;
    file) test -f "$2" ;;
    package) dpkg -s "$2" >/dev/null 2>&1 ;;
    module) /usr/bin/python3 -c "import $2" 2>/dev/null ;;
    header)
        printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$2" |
            ${CC:-cc} -E -x c - >/dev/null 2>&1
        ;;
    esac
}

# Prints the packages that are missing for the given purposes.
missing() {
    needs | while read -r purpose package kind proof; do
        case " $* " in
        *" $purpose "*) present "$kind" "$proof" || printf ' %s' "$package" ;;
        esac
    done
}

as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

case ${1:-} in
check)
    packages=$(missing build)
    if [ -n "$packages" ]; then
        echo "missing Debian packages:$packages (\`make setup\` installs them)" >&2
        exit 1
    fi
    ;;
install)
    packages=$(missing build run "${2:-}")
    if [ -n "$packages" ]; then
        as_root apt-get update -qq
        # shellcheck disable=SC2086 # one word a package
        as_root env DEBIAN_FRONTEND=noninteractive \
            apt-get install -qq -y --no-install-recommends $packages
    fi
    ;;
*)
    echo "usage: setup.sh check | install [lint|bench|coverage|fuzz|python|torch]" >&2
    exit 2
    ;;
esac
