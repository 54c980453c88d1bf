# Refreshes the gold each week. Accepted drift is pushed. Held drift becomes a pull request, and
# merging that is the approval.
#
# Allow Actions to create pull requests, and set these in the repository's settings:
#
#   variable GOLDREF_RELEASE   the URL of a release's files, such as
#                              https://github.com/OWNER/goldref/releases/download/v0.2.0
#   variable GOLDREF_SHA256    the SHA-256 of that release's file SHA256SUMS
#   secret   NCBI_API_KEY      if you have one
name: Refresh gold

on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write

concurrency: refresh-gold

defaults:
  run:
    shell: bash

jobs:
  refresh:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          # Slow drift is measured over the history, and earlier proposals are on their branches.
          fetch-depth: 0

      - name: Install goldref
        env:
          RELEASE: ${{ vars.GOLDREF_RELEASE }}
          SHA256: ${{ vars.GOLDREF_SHA256 }}
        run: |
          : "${RELEASE:?set the variable GOLDREF_RELEASE}" "${SHA256:?set the variable GOLDREF_SHA256}"
          mkdir "$RUNNER_TEMP/goldref"
          cd "$RUNNER_TEMP/goldref"
          for file in SHA256SUMS Dockerfile goldref-x86_64-linux; do
            curl --fail --silent --show-error --location --retry 3 --remote-name "${RELEASE%/}/$file"
          done
          echo "$SHA256  SHA256SUMS" | sha256sum --check
          sha256sum --check --ignore-missing SHA256SUMS
          install --mode=755 goldref-x86_64-linux goldref
          echo "$PWD" >>"$GITHUB_PATH"

      # For scripts that name no image, and for runs that only NCBI has.
      - name: Install bubblewrap and the SRA toolkit
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq --no-install-recommends bubblewrap sra-toolkit
          # Ubuntu 24.04 would otherwise deny bubblewrap its namespaces.
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0

      # For scripts with docker_image = "goldref-task:latest".
      - name: Build the task image
        run: docker build -t goldref-task:latest "$RUNNER_TEMP/goldref"

      - name: Refresh
        id: refresh
        env:
          # Add each secret that a recipe or a question set lists under `env`.
          NCBI_API_KEY: ${{ secrets.NCBI_API_KEY }}
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          code=0
          goldref refresh || code=$?
          echo "code=$code" >>"$GITHUB_OUTPUT"
          test "$code" != 2

      - name: Push accepted drift
        run: git push

      - name: Propose held drift
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git fetch . '+refs/remotes/origin/goldref/*:refs/heads/goldref/*'
          goldref review --json >"$RUNNER_TEMP/review.json" || test $? = 3
          jq -r '.tasks[] | select(.waiting) | .task' "$RUNNER_TEMP/review.json" | while read -r task; do
            proposal=$(goldref propose "$task" --json)
            branch=$(jq -r .branch <<<"$proposal")
            goldref review "$task" --markdown "$RUNNER_TEMP/report.md" || test $? = 3
            git push --force-with-lease origin "$branch"
            if [ "$(gh pr list --head "$branch" --json number --jq length)" = 0 ]; then
              gh pr create --head "$branch" --title "Review the gold of $task" --body-file "$RUNNER_TEMP/report.md"
            else
              gh pr edit "$branch" --body-file "$RUNNER_TEMP/report.md"
            fi
          done

      - name: Fail if a task did
        if: steps.refresh.outputs.code != '0' && steps.refresh.outputs.code != '3'
        run: exit 1
