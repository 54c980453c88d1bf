#!/usr/bin/env bash
# Whatever this writes is the gold.
set -euo pipefail
{
    printf 'id\tlength\n'
    awk '/^>/ { id = substr($1, 2); next } { bases[id] += length($1) } END { for (id in bases) print id "\t" bases[id] }' \
        "${DATA_DIR:-/app/data}/sequences.fasta" | LC_ALL=C sort
} >"${OUTPUT_DIR:-/app/output}/lengths.tsv"
