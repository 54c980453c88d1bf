#!/usr/bin/env bash
# Writes /logs/verifier/reward.txt and reward.json, unless the gold is at fault.
set -euo pipefail
here="$(cd "$(dirname "$0")" && pwd)"

if [[ -f "$here/../task.toml" ]]; then
    gold=(-C "$here/..")
elif [[ -d "$here/gold" ]]; then
    gold=(-C "$here" --gold gold)
else
    gold=(-C "$here" --gold "${GOLD_DIR:-/gold}")
fi
# Exit code 3 is a failed answer, which the reward already tells.
goldref grade snp-location "${OUTPUT_DIR:-/app/output}" "${gold[@]}" \
    --reward-dir "${REWARD_DIR:-/logs/verifier}" || (($? == 3))
