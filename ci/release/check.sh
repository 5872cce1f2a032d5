#!/bin/sh
# check.sh BUILD VERSION: starts a suite, and builds the example of libfusec, with what the package
# and the tarball install. Starts one with the wheel too.
set -eu
dist=$(realpath "$1/dist")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

start_a_suite() {
    mkdir suite
    (cd suite && "$1/bin/fusecheck" init && "$1/bin/fusecheck" run)
    test -f "$1/share/fusecheck/fusecheck_drivers/__main__.py"
    rm -r suite
}

# xargs understands how pkg-config quotes a path with a space.
use_the_library() {
    PKG_CONFIG_PATH=$1/lib/pkgconfig pkg-config --cflags --libs fusec |
        xargs "${CC:-cc}" "$1/share/doc/fusecheck/examples/library/softmax.c" -pthread -lm -o softmax
    LD_LIBRARY_PATH=$1/lib ./softmax
}

dpkg-deb --extract "$dist"/*.deb package
start_a_suite "$work/package/usr"
use_the_library "$work/package/usr"

/usr/bin/python3 -m venv "$work/python"
"$work/python/bin/pip" install --quiet --no-index "$dist"/*.whl
mkdir suite
(cd suite && "$work/python/bin/fusecheck" init && "$work/python/bin/fusecheck" run)
rm -r suite

tar --extract --file "$dist/fusecheck-$2.tar.gz"
MAKEFLAGS='' make -s -j"$(nproc)" -C "fusecheck-$2" CFLAGS=-O0 install \
    DESTDIR="$work/staged here" PREFIX=/opt/fusecheck >/dev/null
rm -r "fusecheck-$2"
start_a_suite "$work/staged here/opt/fusecheck"
use_the_library "$work/staged here/opt/fusecheck"
