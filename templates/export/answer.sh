#!/usr/bin/env bash
# Written by `goldref export`. It gives the gold as it is, which shows that the question can be graded.
set -euo pipefail
mkdir -p /app/output
cp /solution/answer.txt /app/output/
