//! The one commit of a refresh: what goes into it, and what it says.

use std::path::PathBuf;

use super::PendingCommit;
use super::triggers::committed;
use super::{Refresh, RefreshOptions, TaskOutcome};
use crate::drift::{Source, Verdict};
use crate::error::{Error, Result};
use crate::fixtures::{SUMS, Store};
use crate::git::Repository;
use crate::gold::{Approval, Change, PROVENANCE, Provenance};
use crate::kinds::LoadedTask;
use crate::text::joined;

/// Commits where it may, and otherwise says why not. The tasks of the result are left to fill.
pub fn conclude(
    repository: Option<&Repository>,
    done: &mut [PendingCommit<'_>],
    options: &RefreshOptions,
) -> Refresh {
    let mut refresh = Refresh::default();
    let wrote = done.iter().any(|done| done.wrote || done.recorded);
    match repository {
        _ if options.dry_run => refresh
            .notes
            .push("This was a dry run: nothing was written.".into()),
        None if wrote => refresh.notes.push(
            "The gold was written. Nothing was committed, because this is not a git repository."
                .into(),
        ),
        Some(_) if options.no_commit && wrote => {
            refresh
                .notes
                .push("The gold was written and not committed. A refresh without --no-commit will commit it.".into());
        }
        Some(repository) if !options.no_commit => match commit(repository, done) {
            Ok(commit) => {
                let note =
                    "HEAD is detached, so the commit is on no branch. `git branch NAME` keeps it.";
                refresh
                    .notes
                    .extend((commit.is_some() && repository.is_detached()).then(|| note.into()));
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

fn commit(repository: &Repository, done: &mut [PendingCommit<'_>]) -> Result<Option<String>> {
    let (mut files, mut lines, mut tasks) = (Vec::new(), Vec::new(), Vec::new());
    for done in done {
        let Some(made) = done.settled.take() else {
            continue;
        };
        let changed = committable(repository, done)?;
        if !changed.is_empty() {
            tasks.push((done.plan, made.gold.clone()));
            lines.push(
                line_of(repository, done.plan, made)? + &fixtures_remark(done.plan, &changed),
            );
            files.extend(changed);
        }
    }
    if files.is_empty() {
        return Ok(None);
    }
    // A merge may have begun during the hours of a refresh.
    Error::unless_empty(repository.obstacles())?;
    let commit = repository.commit(&files, &format!("{}\n\n{}\n", subject(), lines.join("\n")))?;
    for (plan, digests) in tasks {
        if !committed(repository, plan).is_some_and(|gold| {
            gold.is_intact && gold.provenance.is_some_and(|made| made.gold == digests)
        }) {
            return Err(Error::failed(format!(
                "HEAD does not hold the gold of {} as it was written; undo that commit, and see that no hook or `assume-unchanged` acts on {}",
                plan.config.name,
                plan.config.gold_dir.display()
            )));
        }
    }
    Ok(commit)
}

/// The task's line in the message. It is measured from HEAD, since several refreshes may go into one commit.
fn line_of(repository: &Repository, plan: &LoadedTask, mut made: Provenance) -> Result<String> {
    let (Some(head), now) = (committed(repository, plan), plan.gold()?) else {
        return Ok(describe(plan, &made, true));
    };
    let before = head.provenance.as_ref();
    made.change.drift = plan.compare(&head.tables, &now.tables).0;
    let is_approved = made.approval.as_ref().map(|approval| approval.at)
        != before.and_then(|made| Some(made.approval.as_ref()?.at));
    let is_approved = is_approved || made.change.verdict == Verdict::Review;
    if made.change.drift.fraction() > plan.threshold
        && !is_approved
        && head.source() != Some(Source::Sample)
    {
        return Err(Error::failed(format!(
            "the gold of {} is {} from HEAD's, and nobody has approved that; `git restore --source HEAD` it",
            plan.config.name,
            made.change.drift.fraction()
        )));
    }
    let is_same =
        head.tables == now.tables && before.is_some() && head.provenance == now.provenance;
    Ok(if is_same {
        format!("{}: unchanged", plan.config.name)
    } else {
        describe(plan, &made, head.tables != now.tables)
    })
}

fn fixtures_remark(plan: &LoadedTask, changed: &[PathBuf]) -> String {
    let dir = &plan.config.fixtures_dir;
    if !changed.iter().any(|file| file.starts_with(dir)) {
        return String::new();
    }
    match Store::open(dir).ok().flatten() {
        Some(store) if store.lacks().is_empty() => "; fixtures updated".into(),
        Some(store) => format!(
            "; fixtures updated, without {}",
            joined(store.lacks(), " and ")
        ),
        None => String::new(),
    }
}

pub fn subject() -> String {
    format!(
        "refresh: DB gold sets {}",
        jiff::Timestamp::now().strftime("%Y-%m-%d")
    )
}

/// The task's gold and fixtures that differ from HEAD, whether this run or an earlier one wrote them.
fn committable(repository: &Repository, done: &mut PendingCommit<'_>) -> Result<Vec<PathBuf>> {
    let (plan, outcome) = (done.plan, &mut done.outcome);
    let dir = &plan.config.gold_dir;
    if !repository.can_track(&dir.join(PROVENANCE))? {
        let reason = format!(
            "written but not committed: git ignores {}, or it lies outside this repository",
            dir.display()
        );
        outcome.reasons.extend(done.wrote.then_some(reason));
        return Ok(Vec::new());
    }
    let (mut changed, contents) = (repository.uncommitted_in(dir)?, plan.contents());
    changed.retain(|name| done.files.contains(name) || contents.has(name));
    // Gold is whole or of no use, so neither a pattern such as `*.log` nor git's status keeps any of it out.
    if !changed.is_empty() {
        changed.extend(
            done.files
                .iter()
                .filter(|name| dir.join(name).exists())
                .cloned(),
        );
        changed.sort();
        changed.dedup();
    }
    let fixtures = changed_fixtures(repository, plan, outcome, done.recorded)?;
    if changed.is_empty() && fixtures.is_empty() {
        return Ok(Vec::new());
    }
    let mut sources = Vec::new();
    for source in plan.sources() {
        sources.extend(
            repository
                .is_uncommitted(&source)?
                .then(|| source.display().to_string()),
        );
    }
    if !sources.is_empty() {
        outcome.reasons.push(format!(
            "written but not committed: the gold was made from uncommitted {}",
            joined(&sources, " and ")
        ));
        sources.push(dir.display().to_string());
        sources.extend(
            fixtures
                .first()
                .map(|_| plan.config.fixtures_dir.display().to_string()),
        );
        outcome.next = Some(format!(
            "commit them together: `git add {}`, then `git commit`",
            sources.join(" ")
        ));
        return Ok(Vec::new());
    }
    if !done.wrote && !changed.is_empty() {
        outcome
            .reasons
            .push("the gold had been written before, and was not yet committed".into());
    }
    Ok(changed
        .iter()
        .map(|name| dir.join(name))
        .chain(fixtures)
        .collect())
}

/// Fixtures are committed whole or not at all, and a file that someone else put among them never.
fn changed_fixtures(
    repository: &Repository,
    plan: &LoadedTask,
    outcome: &mut TaskOutcome,
    is_new: bool,
) -> Result<Vec<PathBuf>> {
    let dir = &plan.config.fixtures_dir;
    if is_new && !repository.can_track(&dir.join(SUMS))? {
        let why = format!(
            "git ignores {}, or it lies outside this repository",
            dir.display()
        );
        outcome
            .notes
            .push(format!("the fixtures were not committed: {why}"));
    }
    let changed = repository.uncommitted_in(dir)?;
    let store = changed
        .iter()
        .any(|name| name == SUMS)
        .then(|| Store::open(dir).ok()?)
        .flatten();
    let Some(store) = store.filter(|store| store.check().is_ok()) else {
        return Ok(Vec::new());
    };
    // Every file is named, since many repositories ignore `*.fastq.gz`.
    let gone = changed
        .iter()
        .map(String::as_str)
        .filter(|name| !dir.join(name).exists());
    Ok(store
        .paths("")
        .chain([SUMS])
        .chain(gone)
        .map(|name| dir.join(name))
        .collect())
}

fn describe(plan: &LoadedTask, made: &Provenance, has_new_tables: bool) -> String {
    let Change { verdict, drift } = made.change;
    let measure = format!(
        "drift {} ({})",
        drift.fraction(),
        drift.counts(plan.kind.unit)
    );
    let source = match made.source {
        Source::Sample => ", from sample data",
        Source::Fixtures => ", from fixtures",
        Source::Live => "",
    };
    let task = &plan.config.name;
    match (verdict, &made.approval) {
        _ if !has_new_tables || verdict == Verdict::Unchanged => {
            format!("{task}: unchanged, provenance updated{source}")
        }
        (Verdict::Review, Some(Approval { by, at, reason })) => {
            format!(
                "{task}: accepted after review, {measure}{source}; approved by {by} at {at}: {reason}"
            )
        }
        (Verdict::Accepted, _) => {
            format!(
                "{task}: accepted, {measure}, within the threshold of {}{source}",
                plan.threshold
            )
        }
        _ => format!("{task}: {verdict}, {measure}{source}"),
    }
}
