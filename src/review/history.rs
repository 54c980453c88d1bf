//! Past cycles, and the change between any two revisions. All of it is read from git.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use super::examine::Examiner;
use super::{Bench, Review, ReviewOptions, Subject, TaskReview};
use crate::config::Settings;
use crate::drift::{Drift, Fraction, Verdict};
use crate::error::{Error, Problem, Result};
use crate::git::{Commit, Repository};
use crate::gold::{Approval, Gold, history};
use crate::kinds::{GoldHistory, Kind, LoadedTask, is_any_table};
use crate::text::some_of;

/// A commit that changed one task's gold tables.
#[derive(Debug, Clone, Serialize)]
pub struct Step {
    pub task: String,
    pub commit: String,
    pub time: Timestamp,
    /// `None` for a change that goldref did not make.
    pub verdict: Option<Verdict>,
    pub approval: Option<Approval>,
    pub drift: Fraction,
    #[serde(flatten)]
    pub counts: Drift,
    #[serde(skip)]
    pub unit: &'static str,
}

/// The cycles of a benchmark, newest first.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Log {
    pub(crate) cycles: Vec<LoggedCycle>,
}

#[derive(Debug, Serialize)]
pub struct LoggedCycle {
    pub cycle: usize,
    pub commit: String,
    pub time: Timestamp,
    /// Those whose gold changed.
    pub tasks: Vec<Step>,
}

/// The commits in which the tables of the task's gold changed, oldest first.
fn turns(repository: &Repository, plan: &LoadedTask) -> Result<Vec<Commit>> {
    let dirs = [(plan.config.name.clone(), plan.config.gold_dir.clone())].into();
    let contents = plan.contents();
    Ok(history::cycles(repository, &dirs, |name| {
        is_any_table(name) || contents.has(name)
    })?
    .into_iter()
    .map(|cycle| cycle.commit)
    .collect())
}

fn gold_at(repository: &Repository, plan: &LoadedTask, commit: &Commit) -> Result<Gold> {
    Gold::at(
        repository,
        &commit.id,
        &plan.config.gold_dir,
        &plan.contents(),
    )
}

/// The last `most` steps of a task. Drift is measured anew, since one commit may hold several refreshes.
pub(super) fn steps(repository: &Repository, plan: &LoadedTask, most: usize) -> Result<Vec<Step>> {
    let commits = turns(repository, plan)?;
    let first = commits.len().saturating_sub(most);
    // Gold that was once committed damaged must not close the rest of the history.
    let read = |commit| gold_at(repository, plan, commit).unwrap_or_default();
    let mut before = commits[..first].last().map(read).unwrap_or_default();
    let step = |commit| {
        let gold = read(commit);
        let made = gold.provenance.as_ref().filter(|_| gold.is_intact);
        // Gold that is older than the one before it came back by a revert.
        let made = made.filter(|made| {
            before
                .provenance
                .as_ref()
                .is_none_or(|earlier| earlier.made_at <= made.made_at)
        });
        let kind = made
            .and_then(|made| Kind::named(&made.recipe.kind))
            .unwrap_or(plan.kind);
        let (old, new) = (&before.tables, &gold.tables);
        let (counts, _) = if kind.name == plan.kind.name {
            plan.compare(old, new)
        } else {
            kind.compare(old, new)
        };
        let approval = made
            .filter(|made| made.change.verdict == Verdict::Review)
            .and_then(|made| made.approval.clone());
        let verdict = made.map(|made| made.change.verdict).map(|verdict| {
            if verdict == Verdict::Review {
                Verdict::Accepted
            } else {
                verdict
            }
        });
        before = gold;
        Step {
            task: plan.config.name.clone(),
            commit: Commit::clone(commit).id,
            time: commit.time,
            verdict,
            approval,
            drift: counts.fraction(),
            counts,
            unit: kind.unit,
        }
    };
    Ok(commits[first..].iter().map(step).collect())
}

fn no_repository() -> Error {
    Problem::new("this is not a git repository, and the history of gold is kept in git").into()
}

/// Lists the cycles: all, or those in which the gold of `task` changed.
pub fn log(settings: &Settings, task: Option<&str>) -> Result<Log> {
    let bench = Bench::open(settings, task)?;
    let past = GoldHistory::of(&bench.config, std::iter::empty())?.ok_or_else(no_repository)?;
    let mut by_commit: BTreeMap<String, Vec<Step>> = BTreeMap::new();
    for plan in &bench.plans {
        steps(&past.repository, plan, usize::MAX)?
            .into_iter()
            .for_each(|step| by_commit.entry(step.commit.clone()).or_default().push(step));
    }
    let logged = |(cycle, history::Cycle { commit, .. })| {
        Some(LoggedCycle {
            cycle,
            tasks: by_commit.remove(&commit.id)?,
            time: commit.time,
            commit: commit.id,
        })
    };
    let mut cycles: Vec<_> = (1..).zip(past.cycles()?).filter_map(logged).collect();
    cycles.reverse();
    Ok(Log { cycles })
}

/// Reports on the change of the gold of `options.task` from the first of `revisions` to the second.
/// Without a second, that is the work tree. Without either, the first is the gold before the present one.
pub fn diff(
    settings: &Settings,
    options: &ReviewOptions,
    revisions: &[String],
    counts_only: bool,
) -> Result<Review> {
    let task = options
        .task
        .as_deref()
        .ok_or_else(|| Problem::new("name the task to compare"))?;
    let bench = Bench::open(settings, Some(task))?;
    let (plan, repository) = (
        &bench.plans[0],
        bench.repository.as_ref().ok_or_else(no_repository)?,
    );
    let at = |revision: &String| at_revision(repository, plan, revision);
    let [(from, old), (to, new)] = match revisions {
        [from, to, ..] => [at(from)?, at(to)?],
        _ => {
            let (dir, contents) = (&plan.config.gold_dir, plan.contents());
            let (earlier, present) = std::thread::scope(|scope| {
                let present = scope.spawn(|| Gold::read(dir, &contents));
                let earlier = revisions
                    .first()
                    .map_or_else(|| before(repository, plan), at);
                (
                    earlier,
                    present
                        .join()
                        .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                )
            });
            [earlier?, ("the work tree".into(), present?)]
        }
    };
    let review = if counts_only {
        TaskReview::in_brief(plan, &old, &new)
    } else {
        Examiner::new(&bench, settings, options)?.in_full(plan, &old, &new)?
    };
    Ok(Review {
        subject: Subject::Diff { from, to },
        tasks: vec![review],
        others: Vec::new(),
    })
}

fn at_revision(
    repository: &Repository,
    plan: &LoadedTask,
    revision: &str,
) -> Result<(String, Gold)> {
    let Some(commit) = repository.resolve(revision) else {
        let cycles = some_of(
            turns(repository, plan)?
                .iter()
                .rev()
                .map(|commit| format!("{:.12} ({})", commit.id, commit.time.strftime("%Y-%m-%d"))),
        );
        let hint = if cycles.is_empty() {
            "has no committed gold".into()
        } else {
            format!("had new gold in {cycles}")
        };
        return Err(Problem::new(format!(
            "git knows no revision `{revision}`; {} {hint}",
            plan.config.name
        ))
        .into());
    };
    Ok((
        format!("{commit:.12}"),
        Gold::at(repository, &commit, &plan.config.gold_dir, &plan.contents())?,
    ))
}

/// The gold before the one in the work tree. Git's own ids tell which that is, with no table read.
fn before(repository: &Repository, plan: &LoadedTask) -> Result<(String, Gold)> {
    let (dir, contents) = (&plan.config.gold_dir, plan.contents());
    let is_table = |name: &str| contents.has(name) || is_any_table(name);
    let mut versions = Vec::new();
    for commit in repository.commits([dir])? {
        let mut tables = repository.files_at(&commit.id, dir)?;
        tables.retain(|(name, _)| is_table(name));
        versions.push((tables, commit));
    }
    versions.dedup_by(|later, earlier| later.0 == earlier.0);
    let is_committed = !repository
        .uncommitted_in(dir)?
        .iter()
        .any(|name| is_table(name));
    match versions
        .iter()
        .rev()
        .nth(is_committed.into())
        .filter(|(tables, _)| !tables.is_empty())
    {
        Some((_, commit)) => Ok((
            format!("{:.12}", commit.id),
            gold_at(repository, plan, commit)?,
        )),
        None => Ok(("no gold".into(), Gold::default())),
    }
}
