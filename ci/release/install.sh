#!/bin/sh
# install.sh install|uninstall BUILD PREFIX
set -eu
build=$2
prefix=$3
# What the build made, under the same names in BUILD and in PREFIX.
programs='bin/fusec bin/fusecheck'
files='share/man/man1/fusec.1 share/man/man1/fusecheck.1 share/bash-completion/completions/fusecheck
       include/fusec.h lib/pkgconfig/fusec.pc'

# A module that an older version had must not stay behind.
rm -rf "$prefix/share/fusecheck/fusecheck_drivers" "$prefix/share/fusecheck/fusec"

if [ "$1" = uninstall ]; then
    for file in $programs $files; do
        rm -f "$prefix/$file"
    done
    rm -f "$prefix"/lib/libfusec.so "$prefix"/lib/libfusec.so.*
    rm -rf "$prefix/share/fusecheck" "$prefix/share/doc/fusecheck"
    exit
fi

for file in $programs; do
    install -D -m 755 "$build/$file" "$prefix/$file"
done
for file in $files; do
    install -D -m 644 "$build/$file" "$prefix/$file"
done
library=$(readlink "$build/lib/libfusec.so")
install -D -m 644 "$build/lib/$library" "$prefix/lib/$library"
ln -sf "$library" "$prefix/lib/libfusec.so"
find harness/drivers/fusecheck_drivers -name '*.py' | while read -r file; do
    install -D -m 644 "$file" "$prefix/share/fusecheck/${file#harness/drivers/}"
done
install -D -m 644 -t "$prefix/share/fusecheck/fusec" compiler/torch/fusec/*.py
ln -s "../../../lib/$library" "$prefix/share/fusecheck/fusec/libfusec.so"
install -D -m 644 -t "$prefix/share/fusecheck" docs/case.schema.json
install -D -m 644 -t "$prefix/share/doc/fusecheck" LICENSE docs/*.*
install -D -m 644 -t "$prefix/share/doc/fusecheck/shards" ci/shards/*
find examples -type f ! -path '*/.*' ! -name '*.pyc' | while read -r file; do
    install -D -m 644 "$file" "$prefix/share/doc/fusecheck/$file"
done
echo "installed fusec and fusecheck in $prefix/bin, and libfusec in $prefix/lib"
