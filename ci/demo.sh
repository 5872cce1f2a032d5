#!/bin/sh
# Runs one case, shows its golden, and then breaks the compiler to show the harness catching it.
set -eu

fusecheck=$1
name=autodiff/attention_scores

step() {
    printf '\n==== %s\n\n' "$1"
}

step "A case says what the compiler must do: cases/$name.yaml"
cat "cases/$name.yaml"

step "fusecheck run cases/$name.yaml"
"$fusecheck" run --filter 'device=cpu' "cases/$name.yaml"

step "Its golden records what the compiler did"
cat "golden/fusec/${name}[device=cpu].log"

step "Now softmax drops out of autodiff. The numbers stay right, but the case fails"
status=0
FUSEC_DISABLE=autodiff:softmax "$fusecheck" run --filter 'device=cpu' "cases/$name.yaml" || status=$?
if [ "$status" -ne 1 ]; then
    echo "demo: expected a failed case, but fusecheck ended with status $status" >&2
    exit 1
fi

step "The regression was caught. \`make check\` runs every case"
