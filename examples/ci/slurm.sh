#!/usr/bin/env bash
# Runs `clvet conform` as a Slurm job array, and merges the shards once all have ended.
# Usage: slurm.sh SHARDS DIRECTORY [options for clvet conform]. DIRECTORY must be new, and seen by all nodes.
set -euo pipefail

shards=$1
mkdir "$2"
output_directory=$(realpath "$2")
shift 2
clvet=$(command -v clvet)

# shellcheck disable=SC2016 # The job's own shell expands these.
shard='"$1" conform --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT" --json "$2/$SLURM_ARRAY_TASK_ID.json" "${@:3}"'
# shellcheck disable=SC2016
merge='"$1" report "$2"/*.json --html "$2/matrix.html"'

array=$(sbatch --parsable --array "1-$shards" --output "$output_directory/%a.log" /dev/stdin "$clvet" "$output_directory" \
    --seed "$RANDOM" "$@" <<<$'#!/bin/bash\n'"$shard")
status=0
sbatch --quiet --wait --dependency "afterany:${array%%;*}" --output "$output_directory/report.log" /dev/stdin "$clvet" "$output_directory" \
    <<<$'#!/bin/bash\n'"$merge" || status=$?
cat "$output_directory/report.log"
exit "$status"
