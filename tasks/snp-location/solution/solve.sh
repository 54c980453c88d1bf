#!/usr/bin/env bash
set -euo pipefail
here="$(cd "$(dirname "$0")" && pwd)"
output="${OUTPUT_DIR:-/app/output}"

# In a checkout the task is at hand. In its container there is only its data, under /app.
if [[ -f "$here/../task.toml" ]]; then
    exec goldref -C "$here/.." solve snp-location -o "$output"
fi
exec goldref -C "${APP_DIR:-/app}" solve snp-location --recipe "$here/recipe.toml" -o "$output"
