#!/bin/sh
# Runs a suite as a Slurm job array, and joins the shards into one verdict and one set of reports.
#   slurm.sh SHARDS FOLDER [OPTION OF fusecheck run...]
# Start it in the suite. The nodes must see the suite, FOLDER and fusecheck at the same paths.
# Slurm's own variables, such as SBATCH_PARTITION and SBATCH_GPUS, choose where the shards run.
set -eu

if [ "${1:-}" = --as-task ]; then
    folder=$2
    shift 2
    exec "$FUSECHECK" run --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT" \
        --json "$folder/shard-$SLURM_ARRAY_TASK_ID.json" "$@"
fi

if [ $# -lt 2 ]; then
    echo "usage: slurm.sh SHARDS FOLDER [OPTION OF fusecheck run...]" >&2
    exit 2
fi
shards=$1
folder=$2
shift 2
FUSECHECK=${FUSECHECK:-fusecheck}
export FUSECHECK
mkdir -p "$folder"
rm -f "$folder"/shard-*.json

# The merge gives the verdict, and notices a shard that was lost.
sbatch --wait --job-name fusecheck --array "1-$shards" --output "$folder/shard-%a.log" \
    "$0" --as-task "$folder" "$@" || true
exec "$FUSECHECK" merge "$folder"/shard-*.json --json "$folder/results.json" \
    --junit "$folder/junit.xml" --html "$folder/report.html"
