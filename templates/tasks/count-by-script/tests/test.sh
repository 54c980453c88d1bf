#!/usr/bin/env bash
set -euo pipefail
gold="$(dirname "$0")/gold"
[[ -d $gold ]] || gold="${GOLD_DIR:-/gold}"
rewards="${REWARD_DIR:-/logs/verifier}"

# Missing gold is the benchmark's fault, and must not pass for a wrong answer.
expected="$(sort "$gold/lengths.tsv")"
mkdir -p "$rewards"
if [[ $expected == "$(sort "${OUTPUT_DIR:-/app/output}/lengths.tsv")" ]]; then echo 1; else echo 0; fi >"$rewards/reward.txt"
