//! The last step: the one commit of a refresh, and what goes into it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::commit_message::{describe, fixtures_remark, subject};
use super::triggers::committed_gold;
use super::{PendingCommit, Refresh, RefreshOptions};
use crate::drift::{Source, Verdict};
use crate::error::{Error, Result};
use crate::fixtures::{SUMS, Store};
use crate::git::Repository;
use crate::gold::{Gold, Layout, PROVENANCE, Provenance};
use crate::kinds::LoadedTask;

/// Commits where it may, and otherwise says why not. The tasks of the result are left to fill.
pub fn commit_or_explain(
    repository: Option<&Repository>,
    pending: &mut [PendingCommit<'_>],
    options: &RefreshOptions,
) -> Refresh {
    let mut refresh = Refresh::default();
    let has_written = pending
        .iter()
        .any(|task| task.wrote_gold || task.wrote_fixtures);
    let note = match repository {
        _ if options.dry_run => Some("This was a dry run: nothing was written."),
        None => has_written.then_some(
            "The gold was written. Nothing was committed, because this is not a git repository.",
        ),
        Some(_) if options.no_commit => has_written.then_some(
            "The gold was written and not committed. A refresh without --no-commit will commit it.",
        ),
        Some(repository) => {
            match commit(repository, pending) {
                Ok(commit) => refresh.commit = commit,
                Err(error) => refresh.set_commit_error(error),
            }
            let is_on_no_branch = refresh.commit.is_some() && repository.is_detached();
            is_on_no_branch.then_some(
                "HEAD is detached, so the commit is on no branch. `git branch NAME` keeps it.",
            )
        }
    };
    refresh.notes.extend(note.map(String::from));
    refresh
}

fn commit(repository: &Repository, pending: &mut [PendingCommit<'_>]) -> Result<Option<String>> {
    let mut files = Vec::new();
    let mut lines = Vec::new();
    let mut committed = Vec::new();
    for pending in pending {
        let Some(provenance) = pending.to_commit.take() else {
            continue;
        };
        let changed = files_to_commit(repository, pending)?;
        if changed.is_empty() {
            continue;
        }
        let task = pending.task;
        lines.push(line_of(repository, task, &provenance)? + &fixtures_remark(task, &changed));
        files.extend(changed);
        committed.push((task, provenance));
    }
    if files.is_empty() {
        return Ok(None);
    }

    // A merge may have begun during the hours of a refresh.
    Error::unless_empty(repository.obstacles())?;
    let message = format!("{}\n\n{}\n", subject(), lines.join("\n"));
    let commit = repository.commit(&files, &message)?;
    for (task, provenance) in committed {
        check_head_holds(repository, task, &provenance)?;
    }
    Ok(commit)
}

/// The task's line in the message. It is measured from HEAD, since several refreshes may go into one commit.
fn line_of(repository: &Repository, task: &LoadedTask, provenance: &Provenance) -> Result<String> {
    let now = task.gold()?;
    let Some(head) = committed_gold(repository, task, &now)? else {
        return Ok(describe(task, provenance, provenance.change.drift, true));
    };
    let drift = task.schema.drift(&head.files, &now.files);
    let needs_approval = drift.fraction() > task.threshold && head.source() != Some(Source::Sample);
    if needs_approval && !is_approved_since(provenance, &head) {
        let cause = format!(
            "the gold of {} is {} from HEAD's, and nobody has approved that",
            task.name(),
            drift.fraction()
        );
        return Err(Error::git(cause).hint("`git restore --source HEAD` it"));
    }
    let has_new_files = head.files != now.files;
    if !has_new_files && head.provenance.is_some() && head.provenance == now.provenance {
        return Ok(format!("{}: unchanged", task.name()));
    }
    Ok(describe(task, provenance, drift, has_new_files))
}

fn is_approved_since(provenance: &Provenance, head: &Gold) -> bool {
    let approved_at =
        |provenance: &Provenance| provenance.approval.as_ref().map(|approval| approval.at);
    provenance.change.verdict == Verdict::Review
        || approved_at(provenance) != head.provenance.as_ref().and_then(approved_at)
}

/// Reads the commit back.
fn check_head_holds(
    repository: &Repository,
    task: &LoadedTask,
    written: &Provenance,
) -> Result<()> {
    if let Ok(Some(head)) = committed_gold(repository, task, &Gold::default())
        && head.is_intact
        && head
            .provenance
            .is_some_and(|provenance| provenance.gold == written.gold)
    {
        return Ok(());
    }
    let dir = task.config.gold_dir.display();
    Err(Error::git(format!(
        "HEAD does not hold the gold of {} as it was written",
        task.name()
    ))
    .hint(format!(
        "undo that commit, and see that no hook or `assume-unchanged` acts on {dir}"
    )))
}

/// The task's gold and fixtures that differ from HEAD, whether this run or an earlier one wrote them.
/// Where they may not be committed, the outcome is told why.
fn files_to_commit(
    repository: &Repository,
    pending: &mut PendingCommit<'_>,
) -> Result<Vec<PathBuf>> {
    let task = pending.task;
    let dir = &task.config.gold_dir;
    if !repository.can_track(&dir.join(PROVENANCE))? {
        if pending.wrote_gold {
            let reason = format!(
                "written but not committed: git ignores {}, or it lies outside this repository",
                dir.display()
            );
            pending.outcome.reasons.push(reason);
        }
        return Ok(Vec::new());
    }
    let gold = changed_gold(repository, pending)?;
    let fixtures = changed_fixtures(repository, pending)?;
    if gold.is_empty() && fixtures.is_empty() {
        return Ok(Vec::new());
    }

    let outcome = &mut pending.outcome;
    let mut uncommitted = uncommitted_sources(repository, task)?;
    if !uncommitted.is_empty() {
        let sources = uncommitted.join(" and ");
        outcome.reasons.push(format!(
            "written but not committed: the gold was made from uncommitted {sources}"
        ));
        uncommitted.push(dir.display().to_string());
        if !fixtures.is_empty() {
            uncommitted.push(task.config.fixtures_dir.display().to_string());
        }
        outcome.next = Some(format!(
            "commit them together: `git add {}`, then `git commit`",
            uncommitted.join(" ")
        ));
        return Ok(Vec::new());
    }
    if !pending.wrote_gold && !gold.is_empty() {
        outcome
            .reasons
            .push("the gold had been written before, and was not yet committed".into());
    }
    Ok([gold, fixtures].concat())
}

fn uncommitted_sources(repository: &Repository, task: &LoadedTask) -> Result<Vec<String>> {
    let mut uncommitted = Vec::new();
    for source in task.sources() {
        if repository.is_uncommitted(&source)? {
            uncommitted.push(source.display().to_string());
        }
    }
    Ok(uncommitted)
}

fn changed_gold(repository: &Repository, pending: &PendingCommit<'_>) -> Result<Vec<PathBuf>> {
    let dir = &pending.task.config.gold_dir;
    let layout = pending.task.layout();
    let mut names = BTreeSet::from_iter(repository.uncommitted_in(dir)?);
    names.retain(|name| pending.file_names.contains(name) || layout.is_gold(name));
    // Gold is whole or of no use, so neither a pattern such as `*.log` nor git's status keeps any of it out.
    if !names.is_empty() {
        let present = pending
            .file_names
            .iter()
            .filter(|name| dir.join(name).exists());
        names.extend(present.cloned());
    }
    Ok(names.iter().map(|name| dir.join(name)).collect())
}

/// Fixtures are committed whole or not at all, and a file that someone else put among them never.
fn changed_fixtures(
    repository: &Repository,
    pending: &mut PendingCommit<'_>,
) -> Result<Vec<PathBuf>> {
    let dir = &pending.task.config.fixtures_dir;
    if pending.wrote_fixtures && !repository.can_track(&dir.join(SUMS))? {
        let note = format!(
            "the fixtures were not committed: git ignores {}, or it lies outside this repository",
            dir.display()
        );
        pending.outcome.notes.push(note);
    }
    let changed = repository.uncommitted_in(dir)?;
    if !changed.iter().any(|name| name == SUMS) {
        return Ok(Vec::new());
    }
    let Ok(Some(store)) = Store::open(dir) else {
        return Ok(Vec::new());
    };
    if store.check().is_err() {
        return Ok(Vec::new());
    }
    // Every file is named, since many repositories ignore `*.fastq.gz`.
    let present = store.paths("").chain([SUMS]);
    let gone = changed
        .iter()
        .map(String::as_str)
        .filter(|name| !dir.join(name).exists());
    Ok(present.chain(gone).map(|name| dir.join(name)).collect())
}
