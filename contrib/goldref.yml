# Refreshes the gold each week. Accepted drift is pushed. Held drift becomes a pull request, and
# merging that is the approval.
#
# Set the variable GOLDREF_SOURCE to goldref's git URL and GOLDREF_REVISION to a commit of it, the
# secret NCBI_API_KEY if you have one, and allow Actions to create pull requests.
name: Refresh gold

on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write

concurrency: refresh-gold

jobs:
  refresh:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          # Slow drift is measured over the history, and earlier proposals are on their branches.
          fetch-depth: 0

      - name: Install goldref
        env:
          SOURCE: ${{ vars.GOLDREF_SOURCE }}
          REVISION: ${{ vars.GOLDREF_REVISION }}
        run: cargo install --locked --git "$SOURCE" --rev "$REVISION" goldref

      - name: Refresh
        id: refresh
        env:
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
