#!/usr/bin/env bash
# Written by `goldref export`.
exec goldref -C /app solve --recipe /solution/recipe.toml -o /app/output @ARGUMENTS@
