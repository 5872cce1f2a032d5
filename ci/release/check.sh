#!/bin/sh
# check.sh BUILD VERSION: starts a suite with what the package and the tarball install.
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

dpkg-deb --extract "$dist"/*.deb package
start_a_suite "$work/package/usr"

tar --extract --file "$dist/fusecheck-$2.tar.gz"
MAKEFLAGS='' make -s -j"$(nproc)" -C "fusecheck-$2" CFLAGS=-O0 install \
    DESTDIR="$work/staged here" PREFIX=/opt/fusecheck >/dev/null
rm -r "fusecheck-$2"
start_a_suite "$work/staged here/opt/fusecheck"
