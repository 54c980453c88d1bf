//! The one commit of a refresh: what goes into it, and what it says.

use std::path::PathBuf;

use super::Done;
use super::signs::committed;
use super::{Refresh, RefreshOptions, TaskOutcome};
use crate::drift::{Source, Verdict};
use crate::error::Result;
use crate::fixtures::{SUMS, Store};
use crate::gold::git::Repository;
use crate::gold::{Approval, Change, PROVENANCE, Provenance};
use crate::recipes::Plan;
use crate::text::joined;

/// Commits where it may, and otherwise says why not. The tasks of the result are left to fill.
pub fn conclude(repository: Option<&Repository>, done: &mut [Done<'_>], options: &RefreshOptions) -> Refresh {
    let mut refresh = Refresh::default();
    let wrote = done.iter().any(|done| done.wrote || done.recorded);
    match repository {
        _ if options.dry_run => refresh.notes.push("This was a dry run: nothing was written.".into()),
        None if wrote => refresh
            .notes
            .push("The gold was written. Nothing was committed, because this is not a git repository.".into()),
        Some(_) if options.no_commit && wrote => {
            refresh
                .notes
                .push("The gold was written and not committed. A refresh without --no-commit will commit it.".into());
        }
        Some(repository) if !options.no_commit => match commit(repository, done) {
            Ok(commit) => {
                let note = "HEAD is detached, so the commit is on no branch. `git branch NAME` keeps it.";
                refresh.notes.extend((commit.is_some() && repository.is_detached()).then(|| note.into()));
                refresh.commit = commit;
            }
            Err(error) => {
                refresh.commit_error = Some(format!(
                    "the gold was written but not committed: {error}; mend that, and run the command again"
                ))
            }
        },
        _ => {}
    }
    refresh
}

fn commit(repository: &Repository, done: &mut [Done<'_>]) -> Result<Option<String>> {
    let (mut files, mut lines) = (Vec::new(), Vec::new());
    for done in done {
        let Some(mut made) = done.settled.take() else { continue };
        let changed = committable(repository, done)?;
        if !changed.is_empty() {
            let (gold, fixtures): (Vec<_>, Vec<_>) =
                changed.iter().partition(|file| !file.starts_with(&done.plan.task.fixtures_dir));
            let has_new_tables = gold.iter().any(|file| !file.ends_with(PROVENANCE));
            // Several refreshes may have gone into what is committed now.
            if let (Some(head), Ok(now)) = (committed(repository, done.plan), done.plan.gold()) {
                made.change.drift = done.plan.compare(&head.tables, &now.tables).0;
            }
            let line = if gold.is_empty() {
                format!("{}: unchanged", done.plan.task.name)
            } else {
                describe(done.plan, &made, has_new_tables)
            };
            lines.push(if fixtures.is_empty() { line } else { format!("{line}; fixtures updated{}", gaps(done.plan)) });
            files.extend(changed);
        }
    }
    if files.is_empty() {
        return Ok(None);
    }
    // A merge may have begun during the hours of a refresh.
    crate::error::Error::unless_empty(repository.obstacles())?;
    repository.commit(&files, &format!("{}\n\n{}\n", subject(), lines.join("\n")))
}

pub fn subject() -> String {
    format!("refresh: DB gold sets {}", jiff::Timestamp::now().strftime("%Y-%m-%d"))
}

/// The task's gold and fixtures that differ from HEAD, whether this run or an earlier one wrote them.
fn committable(repository: &Repository, done: &mut Done<'_>) -> Result<Vec<PathBuf>> {
    let (plan, outcome) = (done.plan, &mut done.outcome);
    let dir = &plan.task.gold_dir;
    if !repository.can_track(&dir.join(PROVENANCE))? {
        let reason =
            format!("written but not committed: git ignores {}, or it lies outside this repository", dir.display());
        outcome.reasons.extend(done.wrote.then_some(reason));
        return Ok(Vec::new());
    }
    let mut changed = repository.uncommitted_in(dir)?;
    changed.retain(|name| done.files.contains(name) || plan.contents().has(name));
    // Gold is whole or of no use, so a pattern such as `*.log` keeps none of it out.
    for name in done.files.iter().filter(|_| changed.iter().any(|name| name == PROVENANCE)).cloned().collect::<Vec<_>>()
    {
        changed.extend((dir.join(&name).exists() && !repository.can_track(&dir.join(&name))?).then_some(name));
    }
    let fixtures = changed_fixtures(repository, plan, outcome, done.recorded)?;
    if changed.is_empty() && fixtures.is_empty() {
        return Ok(Vec::new());
    }
    let mut sources = Vec::new();
    for source in plan.sources() {
        sources.extend(repository.is_uncommitted(&source)?.then(|| source.display().to_string()));
    }
    if !sources.is_empty() {
        outcome.reasons.push(format!(
            "written but not committed: the gold was made from uncommitted {}",
            joined(&sources, " and ")
        ));
        sources.push(dir.display().to_string());
        sources.extend(fixtures.first().map(|_| plan.task.fixtures_dir.display().to_string()));
        outcome.next = Some(format!("commit them together: `git add {}`, then `git commit`", sources.join(" ")));
        return Ok(Vec::new());
    }
    if !done.wrote && !changed.is_empty() {
        outcome.reasons.push("the gold had been written before, and was not yet committed".into());
    }
    Ok(changed.iter().map(|name| dir.join(name)).chain(fixtures).collect())
}

/// Fixtures are committed whole or not at all, and a file that someone else put among them never.
fn changed_fixtures(
    repository: &Repository,
    plan: &Plan,
    outcome: &mut TaskOutcome,
    is_new: bool,
) -> Result<Vec<PathBuf>> {
    let dir = &plan.task.fixtures_dir;
    if is_new && !repository.can_track(&dir.join(SUMS))? {
        let why = format!("git ignores {}, or it lies outside this repository", dir.display());
        outcome.notes.push(format!("the fixtures were not committed: {why}"));
    }
    let changed = repository.uncommitted_in(dir)?;
    let store = changed.iter().any(|name| name == SUMS).then(|| Store::open(dir).ok()?).flatten();
    let Some(store) = store.filter(|store| store.check().is_ok()) else { return Ok(Vec::new()) };
    // Every file is named, since many repositories ignore `*.fastq.gz`.
    let gone = changed.iter().map(String::as_str).filter(|name| !dir.join(name).exists());
    Ok(store.paths("").chain([SUMS]).chain(gone).map(|name| dir.join(name)).collect())
}

fn gaps(plan: &Plan) -> String {
    let store = Store::open(&plan.task.fixtures_dir).ok().flatten().filter(|store| !store.lacks().is_empty());
    store.map(|store| format!(", without {}", joined(store.lacks(), " and "))).unwrap_or_default()
}

fn describe(plan: &Plan, made: &Provenance, has_new_tables: bool) -> String {
    let Change { verdict, drift } = made.change;
    let measure = format!("drift {} ({})", drift.share(), drift.counts(plan.kind.unit));
    let source = match made.source {
        Source::Sample => ", from sample data",
        Source::Fixtures => ", from fixtures",
        Source::Live => "",
    };
    let task = &plan.task.name;
    match (verdict, &made.approval) {
        _ if !has_new_tables || verdict == Verdict::Unchanged => {
            format!("{task}: unchanged, provenance updated{source}")
        }
        (Verdict::Review, Some(Approval { by, at, reason })) => {
            format!("{task}: accepted after review, {measure}{source}; approved by {by} at {at}: {reason}")
        }
        (Verdict::Accepted, _) => {
            format!("{task}: accepted, {measure}, within the threshold of {}{source}", plan.threshold)
        }
        _ => format!("{task}: {verdict}, {measure}{source}"),
    }
}
