#!/bin/sh
# Builds a revision beside this tree, and holds this tree against it.
#   gate.sh REVISION BUILD_FOLDER [OPTIONS OF fusecheck gate]
#
# A line "Accept-Slowdown: CASE: REASON" in a commit since the revision accepts that case.
# With INCONCLUSIVE=warn, noise that leaves a timing undecided does not fail the gate.
# NEEDS names a part of the build without which the revision cannot run the cases.
set -eu

revision=$1
build=$2
shift 2

refuse() {
    echo "$*" >&2
    exit 2
}

[ -n "$revision" ] || refuse "name the revision to compare with, as in: make gate BASE=main"
commit=$(git rev-parse --quiet --verify --end-of-options "$revision^{commit}") ||
    refuse "BASE=$revision is not a commit here (a shallow clone may need: git fetch --unshallow)"

# The base is kept for the next run, unless the commit or the way it is built changes.
base=$build/base
recipe="$commit ${CC:-} ${CFLAGS:-} ${CPPFLAGS:-} ${LDFLAGS:-} ${SANITIZE:-}"
if [ "$(cat "$base.recipe" 2>/dev/null)" != "$recipe" ]; then
    rm -rf "$base" "$base.recipe"
    mkdir -p "$base"
    git archive "$commit" | tar -x -C "$base"
    echo "building $(git log -1 --format='%h (%s)' "$commit") in $base"
    if ! "${MAKE:-make}" -C "$base" BUILD=build WERROR= all >"$base.log" 2>&1; then
        tail -n 15 "$base.log" >&2
        refuse "BASE=$revision does not build (see $base.log), so nothing was compared;" \
            "choose a revision that does"
    fi
    echo "$recipe" >"$base.recipe"
fi

if [ ! -e "$base/build/${NEEDS:-}" ]; then
    echo "not compared: the build of BASE=$revision has no $NEEDS"
    exit 0
fi

acceptances=$(git log --format=%B "$commit..HEAD" | sed -n 's/^Accept-Slowdown: *//p')
while IFS= read -r acceptance; do
    [ -z "$acceptance" ] || set -- --accept "$acceptance" "$@"
done <<LINES
$acceptances
LINES

status=0
"$build/bin/fusecheck" gate --base "$base" "$@" || status=$?
if [ "$status" -eq 3 ] && [ "${INCONCLUSIVE:-}" = warn ]; then
    echo "${GITHUB_ACTIONS:+::warning::}nothing regressed, but noise left some timings undecided"
    status=0
fi
exit "$status"
