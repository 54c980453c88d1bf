//! Putting a held candidate on a branch, so that merging a pull request is its approval.

use serde::Serialize;

use super::Bench;
use super::decide::{staleness, take_held};
use crate::config::Settings;
use crate::error::{Problem, Result};
use crate::fixtures::{SUMS, Store};
use crate::git::{Edits, Repository};
use crate::gold::{Approval, Gold, PROVENANCE, now};
use crate::kinds::LoadedTask;
use crate::refresh::subject;
use crate::text::regex;

/// Where a candidate was put.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Proposal {
    /// The task's name.
    pub task: String,
    /// The branch that has the candidate.
    pub branch: String,
    /// The new commit. There is none if the branch had the candidate already.
    pub commit: Option<String>,
}

/// Commits the candidate that awaits review to the branch `goldref/TASK`, on top of HEAD.
///
/// The work tree, the index and the present branch stay as they are, and the task stays held.
pub fn propose(settings: &Settings, task: &str) -> Result<Proposal> {
    let bench = Bench::open(settings, Some(task))?;
    let (plan, held, _lock) = take_held(&bench)?;
    let name = &plan.config.name;
    let repository = bench
        .repository
        .as_ref()
        .ok_or_else(|| Problem::new("this is not a git repository; use `goldref accept`"))?;
    let (old, mut new) = (plan.gold()?, bench.candidate(plan)?);
    if let Some(why) = staleness(plan, &held, &old, &new) {
        return Err(Problem::new(format!("{why}; run `goldref refresh --only {name}`")).into());
    }
    let branch = format!("goldref/{}", regex!(r"[^\w-]+").replace_all(name, "-"));
    let mut proposal = Proposal {
        task: name.clone(),
        branch: branch.clone(),
        commit: None,
    };
    let tip = repository.resolve(&format!("refs/heads/{branch}"));
    let has_it = |gold: Gold| {
        gold.tables == new.tables && gold.provenance.is_some_and(|made| plan.made(&made))
    };
    let gold_at = |revision: String| {
        Gold::at(
            repository,
            &repository.resolve(&revision)?,
            &plan.config.gold_dir,
            &plan.contents(),
        )
        .ok()
    };
    // A proposal that was made on other gold would not merge.
    let is_on_ours = |tip| gold_at(format!("{tip}^")).is_some_and(|base| base.tables == old.tables);
    if tip.is_some_and(|tip| gold_at(tip.clone()).is_some_and(has_it) && is_on_ours(tip)) {
        return Ok(proposal);
    }
    refuse_obstacles(repository, plan, &old)?;
    let reason = format!("proposed on the branch {branch}");
    new.provenance.iter_mut().for_each(|made| {
        made.approval = Some(Approval {
            by: "whoever merged it".into(),
            at: now(),
            reason: reason.clone(),
        })
    });
    let drift = plan.compare(&old.tables, &new.tables).0;
    let line = format!(
        "{name}: proposed for review, drift {} ({})",
        drift.fraction(),
        drift.counts(plan.kind.unit)
    );
    let message = format!(
        "{}\n\n{line}\n\nMerging this commit approves the change.\n",
        subject()
    );
    proposal.commit = Some(repository.propose(
        &branch,
        edits(&bench, repository, plan, &old, &new)?,
        &message,
    )?);
    Ok(proposal)
}

/// The branch starts from HEAD, so HEAD must have all that the candidate was made from and compared with.
fn refuse_obstacles(repository: &Repository, plan: &LoadedTask, old: &Gold) -> Result<()> {
    let (mut problems, dir) = (repository.obstacles(), &plan.config.gold_dir);
    if !repository.can_track(&dir.join(PROVENANCE))? {
        problems.push(Problem::in_file(
            dir,
            "is ignored by git, or lies outside this repository; use `goldref accept`",
        ));
    }
    for path in plan
        .sources()
        .into_iter()
        .chain(old.file_names().map(|name| dir.join(name)))
    {
        if repository.is_uncommitted(&path)? {
            problems.push(Problem::in_file(
                &path,
                "is not committed, so the branch would lack it; commit it first",
            ));
        }
    }
    crate::error::Error::unless_empty(problems)
}

fn edits(
    bench: &Bench,
    repository: &Repository,
    plan: &LoadedTask,
    old: &Gold,
    new: &Gold,
) -> Result<Edits> {
    let (gold_dir, fixtures_dir) = (&plan.config.gold_dir, &plan.config.fixtures_dir);
    let mut edits: Edits = old
        .file_names()
        .map(|name| (gold_dir.join(name), None))
        .collect();
    edits.extend(
        new.files()?
            .into_iter()
            .map(|(name, bytes)| (gold_dir.join(name), Some(bytes))),
    );
    let waiting = Store::open(&bench.state.waiting_fixtures(&plan.config.name))?;
    if let (Some(waiting), true) = (waiting, repository.can_track(&fixtures_dir.join(SUMS))?) {
        let present = Store::open(fixtures_dir).ok().flatten();
        edits.extend(
            present
                .iter()
                .flat_map(|store| store.paths(""))
                .map(|name| (fixtures_dir.join(name), None)),
        );
        edits.extend(
            waiting
                .files()?
                .into_iter()
                .map(|(name, bytes)| (fixtures_dir.join(name), Some(bytes))),
        );
    }
    Ok(edits)
}
