//! Measuring the review triggers, from git's history, the grader and what was rejected.

use crate::drift::{Fraction, Graded, Measured, ReviewTriggers, SlowDrift, Verdict};
use crate::error::{Error, Result};
use crate::git::Repository;
use crate::gold::{Gold, State};
use crate::kinds::{Answer, GradeInput, LoadedTask};

pub fn read_triggers(
    task: &LoadedTask,
    repository: Option<&Repository>,
    state: &State,
    old: &Gold,
    new: &Gold,
) -> Result<ReviewTriggers> {
    let slow_drift = match slow_drift(task, repository, old, new) {
        Ok(Some(slow)) => Measured::Known(slow),
        Ok(None) => {
            Measured::Unavailable("git's history here does not reach the last approval".into())
        }
        Err(error) => Measured::Failed(error.to_string()),
    };
    let old_gold = match grade_against(task, new, Answer::Gold(&old.files)) {
        Ok(grade) => Measured::Known(grade),
        Err(error) if task.schema.grader.is_none() => Measured::Unavailable(error.to_string()),
        Err(error) => Measured::Failed(error.to_string()),
    };
    let rejected = state.review_state(task.name())?.rejected;
    Ok(ReviewTriggers {
        slow_drift,
        old_gold,
        rejected_before: rejected.get(&new.digest()).copied(),
        uncommitted_drift: None,
    })
}

/// By the pass mark that `gold` was made with.
pub fn grade_against(task: &LoadedTask, gold: &Gold, answer: Answer<'_>) -> Result<Graded, Error> {
    let recipe = gold
        .provenance
        .as_ref()
        .map_or(&task.record, |provenance| &provenance.recipe);
    let input = GradeInput {
        schema: &task.schema,
        gold,
        answer,
        task: Some(&task.config),
        reads: None,
    };
    let result = task.schema.grade(&input)?;
    Ok(Graded {
        score: result.score.value(),
        passed: result.passes(recipe.pass_mark),
    })
}

/// `None` if the history does not reach back to gold that a person approved, or that was first made.
fn slow_drift(
    task: &LoadedTask,
    repository: Option<&Repository>,
    old: &Gold,
    new: &Gold,
) -> Result<Option<SlowDrift>> {
    if is_starting_point(old) {
        return Ok(Some(measure(task, old, new, false)));
    }
    let Some(repository) = repository else {
        return Ok(None);
    };
    let start = starting_point_of(repository, task, old)?;
    Ok(start.map(|start| measure(task, &start, new, true)))
}

fn starting_point_of(
    repository: &Repository,
    task: &LoadedTask,
    old: &Gold,
) -> Result<Option<Gold>> {
    let dir = &task.config.gold_dir;
    let old_digest = old.digest();
    // In `diff`, the old gold is not the latest, and nothing after it can be its starting point.
    let mut has_reached_old = false;
    let mut latest = None;
    for commit in repository.commits([dir])?.iter().rev() {
        let gold = Gold::at(repository, &commit.id, dir, &task.layout())?;
        has_reached_old |= gold.digest() == old_digest;
        if !is_starting_point(&gold) {
            continue;
        }
        if has_reached_old {
            return Ok(Some(gold));
        }
        latest.get_or_insert(gold);
    }
    if has_reached_old {
        return Ok(None);
    }
    // The old gold is one that is not yet committed.
    Ok(latest)
}

/// Any gold but one that goldref accepted on its own.
fn is_starting_point(gold: &Gold) -> bool {
    let verdict = gold
        .provenance
        .as_ref()
        .map(|provenance| provenance.change.verdict);
    !gold.files.is_empty() && verdict != Some(Verdict::Accepted)
}

fn measure(task: &LoadedTask, start: &Gold, new: &Gold, spans_cycles: bool) -> SlowDrift {
    let counts = task.schema.drift(&start.files, &new.files);
    let provenance = start.provenance.as_ref();
    let approval = provenance.and_then(|provenance| provenance.own_approval());
    let since = match approval {
        Some(approval) => Some(approval.at),
        None => provenance.map(|provenance| provenance.made_at),
    };
    SlowDrift {
        drift: counts.fraction(),
        counts,
        since,
        was_approved: approval.is_some(),
        spans_cycles,
    }
}

/// The gold as HEAD has it, if it has any. It may have no provenance, so `present` helps to name its files.
pub(super) fn committed_gold(
    repository: &Repository,
    task: &LoadedTask,
    present: &Gold,
) -> Result<Option<Gold>> {
    let Some(head) = repository.resolve("HEAD") else {
        return Ok(None);
    };
    let mut layout = task.layout();
    layout.learn(present.files.keys());
    let gold = Gold::at(repository, &head, &task.config.gold_dir, &layout)?;
    Ok((!gold.files.is_empty()).then_some(gold))
}

/// The drift from HEAD's gold, if goldref has since accepted a change and not committed it.
pub(super) fn uncommitted_drift(
    repository: &Repository,
    task: &LoadedTask,
    old: &Gold,
    new: &Gold,
) -> Result<Option<Fraction>> {
    if is_starting_point(old) {
        return Ok(None);
    }
    let Some(head) = committed_gold(repository, task, old)? else {
        return Ok(None);
    };
    if head.files == old.files || head.source() != old.source() {
        return Ok(None);
    }
    Ok(Some(task.schema.drift(&head.files, &new.files).fraction()))
}
