#!/bin/sh
# dist.sh BUILD VERSION: makes the source tarball and the Debian package in BUILD/dist.
set -eu
build=$1
version=$2
out=$build/dist
mkdir -p "$out"
rm -rf "$out"/*.tar.gz "$out"/*.deb "$out/root"

# A tree that was itself unpacked from a tarball has no git to ask.
list_sources() {
    if [ -e .git ]; then
        git ls-files -z
    else
        find . -path ./build -prune -o -name .fusecheck -prune -o -name __pycache__ -prune -o \
            ! -type d -printf '%P\0'
    fi
}

tarball=$out/fusecheck-$version.tar.gz
list_sources | LC_ALL=C sort -z | tar --create --gzip --file "$tarball" --null --files-from - \
    --owner 0 --group 0 --transform "s|^|fusecheck-$version/|S"
echo "made $tarball"

if ! command -v dpkg-deb >/dev/null; then
    echo "dist.sh: the Debian package needs dpkg-deb" >&2
    exit 1
fi
root=$out/root
umask 022
ci/release/install.sh install "$build" "$root/usr" >/dev/null
strip "$root"/usr/bin/* "$root"/usr/lib/libfusec.so.*
gzip -9n "$root"/usr/share/man/man1/*
mv "$root/usr/share/doc/fusecheck/LICENSE" "$root/usr/share/doc/fusecheck/copyright"
architecture=$(dpkg --print-architecture)
libc=$(getconf GNU_LIBC_VERSION)
mkdir "$root/DEBIAN"
cat >"$root/DEBIAN/control" <<CONTROL
Package: fusecheck
Version: $version
Architecture: $architecture
Maintainer: ${DEB_MAINTAINER:-The fusecheck project}
Section: devel
Priority: optional
Installed-Size: $(du -sk "$root/usr" | cut -f1)
Depends: libc6 (>= ${libc#glibc }), libyaml-0-2, libjansson4 (>= 2.14), libpcre2-8-0, libxxhash0,
 gcc, libc6-dev
Recommends: graphviz, hyperfine, valgrind
Suggests: python3
Description: regression harness for tensor compilers
 fusecheck holds a tensor compiler to declarative cases, golden logs, growth
 checks and a performance gate. fusec, its reference compiler, is included,
 as a program and as the C library libfusec.
CONTROL
echo 'activate-noawait ldconfig' >"$root/DEBIAN/triggers"
package=$out/fusecheck_${version}_$architecture.deb
dpkg-deb --root-owner-group --build "$root" "$package" >/dev/null
rm -rf "$root"
echo "made $package"
