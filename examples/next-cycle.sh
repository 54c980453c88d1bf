#!/usr/bin/env bash
# Copies the bundled benchmark into a new git repository, and moves its "upstream" on by one cycle.
# The changes are made up: one gene gets another description, and one feature type another name.
set -euo pipefail
project="$(cd "$(dirname "$0")/.." && pwd)"
dir="${1:?usage: examples/next-cycle.sh NEW_DIR}"

mkdir "$dir"
cp -R "$project"/{refresh.toml,tasks,gold,offline_fixtures} "$dir"
cd "$dir"
git init --quiet
git config user.name >/dev/null || git config user.name "goldref example"
git config user.email >/dev/null || git config user.email "example@example.org"
git add --all
git commit --quiet --message "The first cycle"

replace() {
    local file
    for file in "${@:3}"; do
        sed "s/$1/$2/" "$file" >"$file.new"
        mv "$file.new" "$file"
    done
}
replace '"description": "dystrophin"' '"description": "dystrophin, a made-up new name"' offline_fixtures/entrez-gene-lookup/ncbi-gene/genes.json
replace '"Topological domain"' '"Domain"' offline_fixtures/uniprot-fetch-features/uniprot/entries/*.json
replace '"sample"' '"sample 2"' offline_fixtures/uniprot-fetch-features/uniprot/headers.json
# goldref refuses fixtures that do not match their checksums.
for task in entrez-gene-lookup uniprot-fetch-features; do
    (cd "offline_fixtures/$task" && cut -c67- SHA256SUMS | xargs sha256sum >new && mv new SHA256SUMS)
done
git commit --quiet --all --message "Upstream moves on"
echo "Made a sample benchmark in $dir"
