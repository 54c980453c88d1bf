//! Ending a review. Neither way makes a request.

use serde::Serialize;

use super::Bench;
use crate::config::Settings;
use crate::drift::Verdict;
use crate::error::{Problem, Result};
use crate::fixtures::Store;
use crate::gold::{Approval, Entry, Gold, now};
use crate::kinds::LoadedTask;
use crate::refresh::{self, PendingCommit, RefreshOptions, TaskOutcome};
use crate::text::{excerpt, some_of};

const LONGEST_REASON: usize = 2_000;

/// What became of a candidate.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Decision {
    /// The task's name.
    pub task: String,
    /// Whether the candidate is now the gold.
    pub accepted: bool,
    /// The commit that holds the accepted gold, if one was made.
    pub commit: Option<String>,
    /// Why the commit failed. The gold stays written, and the next refresh or `accept` commits it.
    pub commit_error: Option<String>,
    /// What else the user should know.
    pub notes: Vec<String>,
}

/// Makes the candidate that awaits review the task's gold, and commits it with who accepted it and why.
pub fn accept(settings: &Settings, task: &str, reason: &str) -> Result<Decision> {
    let reason: String = reason
        .chars()
        .map(|c| if c.is_control() { ' ' } else { c })
        .collect();
    if reason.trim().is_empty() || reason.chars().count() > LONGEST_REASON {
        return Err(Problem::new(format!(
            "say why the change is right, in at most {LONGEST_REASON} characters, with --reason"
        ))
        .into());
    }
    let bench = Bench::open(settings, Some(task))?;
    let (plan, held, _lock) = take_held(&bench)?;
    let options = RefreshOptions::default();
    bench
        .repository
        .as_ref()
        .map(|repository| refresh::check(repository, &bench.plans, &options))
        .transpose()?;
    let (old, mut new) = (bench.gold(plan)?, bench.candidate(plan)?);
    let is_written = is_written(&held, &old, &new);
    if !is_written {
        refuse_unreviewed(&bench, plan, &held, &old, &new)?;
    }
    let approval = approve(&bench, &reason);
    new.provenance
        .iter_mut()
        .for_each(|made| made.approval = Some(approval.clone()));
    let reasons = vec![format!("approved by {}: {}", approval.by, approval.reason)];
    let outcome = TaskOutcome::of(
        plan,
        Verdict::Accepted,
        plan.compare(&old.tables, &new.tables).0,
        reasons,
    );
    let settled = if is_written {
        old.provenance.clone()
    } else {
        new.provenance.clone()
    };
    let mut done = [PendingCommit {
        settled,
        ..PendingCommit::new(plan, outcome, &[&old, &new])
    }];
    let fixtures =
        Store::open(&bench.state.waiting_fixtures(&plan.config.name))?.map(|store| store.files());
    done[0].write_fixtures(&fixtures.transpose()?.unwrap_or_default())?;
    if !is_written {
        done[0].write(&bench.state, &new, &old)?;
    }
    let concluded = refresh::conclude(bench.repository.as_ref(), &mut done, &options);
    if concluded.commit_error.is_none() {
        bench.state.discard(&plan.config.name)?;
    }
    let [PendingCommit { outcome, .. }] = done;
    let notes = outcome
        .reasons
        .into_iter()
        .skip(1)
        .chain(outcome.next)
        .chain(outcome.notes)
        .chain(concluded.notes)
        .collect();
    Ok(Decision {
        task: outcome.task,
        accepted: true,
        commit: concluded.commit,
        commit_error: concluded.commit_error,
        notes,
    })
}

fn approve(bench: &Bench, reason: &str) -> Approval {
    let by = bench
        .repository
        .as_ref()
        .and_then(|repository| repository.identity())
        .or_else(|| std::env::var("USER").ok());
    Approval {
        by: by.unwrap_or_else(|| "unknown".into()),
        at: now(),
        reason: excerpt(reason, LONGEST_REASON),
    }
}

/// Discards the candidate that awaits review, and remembers it. Nothing is committed.
pub fn reject(settings: &Settings, task: &str) -> Result<Decision> {
    let bench = Bench::open(settings, Some(task))?;
    let (plan, mut held, _lock) = take_held(&bench)?;
    let name = &plan.config.name;
    if let Ok(candidate) = bench.candidate(plan) {
        if plan
            .gold()
            .is_ok_and(|gold| is_written(&held, &gold, &candidate))
        {
            let dir = plan.config.gold_dir.display();
            return Err(Problem::new(format!(
                "the candidate was accepted, and is the gold now; to go back, restore {dir} from git"
            ))
            .into());
        }
        bench.state.attend(name, |attention| {
            attention.rejected.extend([(candidate.digest(), now())])
        })?;
    }
    held.reasons.push(format!(
        "the candidate was rejected on {}",
        now().strftime("%Y-%m-%d")
    ));
    bench.state.remember(name, &held, None)?;
    bench.state.discard(name)?;
    Ok(Decision {
        task: name.clone(),
        accepted: false,
        commit: None,
        commit_error: None,
        notes: Vec::new(),
    })
}

/// The one task of `bench`, why it is held, and the lock under which that stays so.
pub(super) fn take_held(bench: &Bench) -> Result<(&LoadedTask, Entry, std::fs::File)> {
    let plan = &bench.plans[0];
    let lock = refresh::take_over(&bench.state, &bench.plans)?;
    if let Some(held) = bench.state.pending(&plan.config.name)? {
        return Ok((plan, held, lock));
    }
    let names = bench.config.task_names()?;
    let waiting = some_of(
        names
            .iter()
            .filter(|name| bench.state.pending(name).is_ok_and(|held| held.is_some())),
    );
    let others = if waiting.is_empty() {
        format!("nor does any other of {}", some_of(&names))
    } else {
        format!("these do: {waiting}")
    };
    Err(Problem::new(format!(
        "{} has no candidate that awaits review; {others}",
        plan.config.name
    ))
    .into())
}

/// Whether the candidate is the gold already: by an `accept` that got no further, or by a merge.
pub(super) fn is_written(held: &Entry, gold: &Gold, candidate: &Gold) -> bool {
    gold.is_intact && gold.digest() != held.gold && gold.tables == candidate.tables
}

pub(super) fn staleness(
    plan: &LoadedTask,
    held: &Entry,
    gold: &Gold,
    candidate: &Gold,
) -> Option<&'static str> {
    if gold.digest() != held.gold {
        return Some("the gold has changed since this candidate was compared with it");
    }
    (!candidate
        .provenance
        .as_ref()
        .is_some_and(|made| plan.made(made)))
    .then_some("the recipe or its input has changed since this candidate was made")
}

fn refuse_unreviewed(
    bench: &Bench,
    plan: &LoadedTask,
    held: &Entry,
    gold: &Gold,
    candidate: &Gold,
) -> Result<()> {
    let name = &plan.config.name;
    if let Some(why) = staleness(plan, held, gold, candidate) {
        return Err(Problem::new(format!("{why}; run `goldref refresh --only {name}`")).into());
    }
    if bench
        .state
        .attention(name)?
        .shown
        .is_some_and(|shown| shown != candidate.digest())
    {
        return Err(Problem::new(format!(
            "a refresh has replaced the candidate that was reviewed; run `goldref review {name}` again"
        ))
        .into());
    }
    Ok(())
}
