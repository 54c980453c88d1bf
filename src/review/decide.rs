//! Ending a review. Neither way makes a request.

use serde::Serialize;

use super::benchmark::{Benchmark, is_written, refuse_stale};
use crate::config::Settings;
use crate::drift::Verdict;
use crate::error::{ErrorKind, Problem, Result};
use crate::fixtures::Store;
use crate::git::Repository;
use crate::gold::{Approval, Gold, now};
use crate::refresh::{
    PendingCommit, RefreshOptions, TaskOutcome, check_repository, commit_or_explain,
};
use crate::text::excerpt;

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
    /// Where the failure of the commit comes from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_kind: Option<ErrorKind>,
    /// What else the user should know.
    pub notes: Vec<String>,
}

/// Makes the held candidate the task's gold, and commits it with who accepted it and why.
pub fn accept(settings: &Settings, task: &str, reason: &str) -> Result<Decision> {
    let reason = one_line_reason(reason)?;
    let benchmark = Benchmark::open(settings, Some(task))?;
    let repository = benchmark.repository.as_ref();
    let held = benchmark.lock_held_task()?;
    let task = held.task;
    let options = RefreshOptions::default();
    if let Some(repository) = repository {
        check_repository(repository, &benchmark.tasks, &options)?;
    }
    let old = task.gold()?;
    let mut new = benchmark.candidate(task)?;
    let is_written = is_written(&held.record, &old, &new);
    if !is_written {
        refuse_stale(task, &held.record, &old, &new)?;
        refuse_unreviewed(&benchmark, task.name(), &new)?;
    }

    let approval = Approval {
        by: who_accepts(repository),
        at: now(),
        reason,
    };
    let approved = format!("approved by {}: {}", approval.by, approval.reason);
    new.approve(approval);
    let drift = task.schema.drift(&old.files, &new.files);
    let outcome = TaskOutcome::new(task, Verdict::Accepted, drift, vec![approved]);
    let mut pending = PendingCommit::new(task, outcome, &[&old, &new]);
    if let Some(fixtures) = Store::open(&benchmark.state.candidate_fixtures_dir(task.name()))? {
        pending.write_fixtures(&fixtures.files()?)?;
    }
    if is_written {
        pending.to_commit = old.provenance;
    } else {
        pending.write_gold(&benchmark.state, &new, &old)?;
        pending.to_commit = new.provenance;
    }

    // The approval is remembered by now. What the commit adds to the reasons is for the user.
    pending.outcome.reasons.clear();
    let committed = commit_or_explain(repository, std::slice::from_mut(&mut pending), &options);
    if committed.commit_error.is_none() {
        benchmark.state.discard_candidate(task.name())?;
    }
    let outcome = pending.outcome;
    let mut notes = outcome.reasons;
    notes.extend(outcome.next);
    notes.extend(outcome.notes);
    notes.extend(committed.notes);
    Ok(Decision {
        task: outcome.task,
        accepted: true,
        commit: committed.commit,
        commit_error: committed.commit_error,
        error_kind: committed.error_kind,
        notes,
    })
}

fn one_line_reason(reason: &str) -> Result<String> {
    let reason = reason.replace(char::is_control, " ");
    if reason.trim().is_empty() || reason.chars().count() > LONGEST_REASON {
        let message = format!(
            "say why the change is right, in at most {LONGEST_REASON} characters, with --reason"
        );
        return Err(Problem::new(message).into());
    }
    Ok(excerpt(&reason, LONGEST_REASON))
}

fn who_accepts(repository: Option<&Repository>) -> String {
    let by_git = repository.and_then(Repository::identity);
    by_git
        .or_else(|| std::env::var("USER").ok())
        .unwrap_or_else(|| "unknown".into())
}

fn refuse_unreviewed(benchmark: &Benchmark, name: &str, candidate: &Gold) -> Result<()> {
    let shown = benchmark.state.review_state(name)?.shown;
    if shown.is_some_and(|shown| shown != candidate.digest()) {
        let message = format!(
            "a refresh has replaced the candidate that was reviewed; run `goldref review {name}` again"
        );
        return Err(Problem::new(message).into());
    }
    Ok(())
}

/// Discards the held candidate, and remembers it. Nothing is committed.
pub fn reject(settings: &Settings, task: &str) -> Result<Decision> {
    let benchmark = Benchmark::open(settings, Some(task))?;
    let mut held = benchmark.lock_held_task()?;
    let task = held.task;
    let name = task.name();
    // A damaged candidate can be discarded, and is not worth remembering.
    if let Ok(candidate) = benchmark.candidate(task) {
        if task
            .gold()
            .is_ok_and(|gold| is_written(&held.record, &gold, &candidate))
        {
            let dir = task.config.gold_dir.display();
            let message = format!(
                "the candidate was accepted, and is the gold now; to go back, restore {dir} from git"
            );
            return Err(Problem::new(message).into());
        }
        benchmark.state.update_review_state(name, |state| {
            state.rejected.insert(candidate.digest(), now());
        })?;
    }
    held.record.reasons.push(format!(
        "the candidate was rejected on {}",
        now().strftime("%Y-%m-%d")
    ));
    benchmark.state.remember(name, &held.record, None)?;
    benchmark.state.discard_candidate(name)?;
    Ok(Decision {
        task: name.into(),
        accepted: false,
        commit: None,
        commit_error: None,
        error_kind: None,
        notes: Vec::new(),
    })
}
