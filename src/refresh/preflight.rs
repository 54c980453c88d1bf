//! What must be in order before the first request, so that nobody learns of it after hours of downloading.

use super::RefreshOptions;
use crate::config::Config;
use crate::error::{Error, Problem, Result};
use crate::files::folder;
use crate::git::Repository;
use crate::gold::{PROVENANCE, State};
use crate::kinds::LoadedTask;

pub fn find_repository(config: &Config, plans: &[LoadedTask]) -> Result<Option<Repository>> {
    let files = |plan: &LoadedTask| {
        let mut files = plan.sources();
        files.extend(
            plan.table_names()
                .iter()
                .map(String::as_str)
                .chain([PROVENANCE])
                .map(|name| plan.config.gold_dir.join(name)),
        );
        // Reads are what a repository is most likely to keep in LFS.
        files.push(plan.config.fixtures_dir.join("reads/any.fastq.gz"));
        files
    };
    Repository::find(
        &config.root,
        &plans.iter().flat_map(files).collect::<Vec<_>>(),
    )
}

/// Locks the benchmark, and clears away what an interrupted run left.
pub fn take_over(state: &State, plans: &[LoadedTask]) -> Result<std::fs::File> {
    let lock = state.lock()?;
    plans
        .iter()
        .flat_map(|plan| [&plan.config.gold_dir, &plan.config.fixtures_dir])
        .try_for_each(|dir| folder::recover(dir))?;
    plans
        .iter()
        .try_for_each(|plan| state.recover(&plan.config.name))?;
    Ok(lock)
}

pub fn check(
    repository: &Repository,
    plans: &[LoadedTask],
    options: &RefreshOptions,
) -> Result<()> {
    let will_commit = !options.dry_run && !options.no_commit && !plans.is_empty();
    will_commit.then(|| repository.recover()).transpose()?;
    let mut problems = if will_commit {
        repository.obstacles()
    } else {
        Vec::new()
    };
    for plan in plans {
        problems.extend(
            not_checked_out(repository, plan)?
                .map_or_else(|| hand_edits(repository, plan), |problem| Ok(vec![problem]))?,
        );
    }
    Error::unless_empty(problems)
}

/// A refresh would overwrite these, or measure drift from them. Gold that goldref itself wrote and
/// has not yet committed is whole by its provenance, and is no hand edit.
pub(super) fn hand_edits(repository: &Repository, plan: &LoadedTask) -> Result<Vec<Problem>> {
    let dir = &plan.config.gold_dir;
    let (mut changed, contents) = (repository.uncommitted_in(dir)?, plan.contents());
    changed.retain(|name| name == PROVENANCE || contents.has(name));
    if changed.is_empty() || plan.gold().is_ok_and(|gold| gold.is_intact) {
        return Ok(Vec::new());
    }
    let message = "has uncommitted changes that goldref did not make; commit them, or undo them with `git restore --staged --worktree`";
    Ok(changed
        .iter()
        .map(|name| Problem::in_file(&dir.join(name), message))
        .collect())
}

/// Gold that a sparse checkout leaves out would be taken for none, and made anew without review.
fn not_checked_out(repository: &Repository, plan: &LoadedTask) -> Result<Option<Problem>> {
    let (dir, head) = (
        &plan.config.gold_dir,
        repository
            .resolve("HEAD")
            .filter(|_| !plan.config.gold_dir.exists()),
    );
    let files = head
        .map(|head| repository.files_at(&head, dir))
        .transpose()?
        .unwrap_or_default();
    let message = "is not checked out, or is gone by uncommitted changes that goldref did not make; use `git sparse-checkout add` or `git restore`, or commit that";
    Ok((!files.is_empty()).then(|| Problem::in_file(dir, message)))
}
