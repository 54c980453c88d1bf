//! What may call for a person although one cycle's drift is small.

use jiff::Timestamp;
use serde::Serialize;

use crate::config::ReviewWhen;
use crate::drift::{Drift, Fraction, Verdict};
use crate::error::Result;
use crate::git::Repository;
use crate::gold::{Gold, State};
use crate::kinds::{Answer, GradeInput, LoadedTask};

#[derive(Debug, Default, Serialize)]
pub struct ReviewTriggers {
    /// `None` if the history does not reach back to an approval.
    pub slow_drift: Option<SlowDrift>,
    /// The old gold's grade, were it an answer to the new.
    pub old_gold: Option<Outcome>,
    pub rejected_before: Option<Timestamp>,
}

/// The drift since a person last approved the gold, or since it was first made.
#[derive(Debug, Serialize)]
pub struct SlowDrift {
    pub drift: Fraction,
    #[serde(flatten)]
    pub counts: Drift,
    pub since: Option<Timestamp>,
    pub was_approved: bool,
    /// Whether changes were accepted in between, so that this says more than the drift of one cycle.
    pub spans_cycles: bool,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Outcome {
    pub score: f64,
    pub passed: bool,
}

impl Outcome {
    pub fn of(plan: &LoadedTask, gold: &Gold, answer: Answer<'_>) -> Result<Self> {
        let marks = (plan.kind.grade)(&GradeInput {
            gold,
            answer,
            task: Some(&plan.config),
            reads: None,
        })?;
        let pass_mark = gold
            .provenance
            .as_ref()
            .map_or(plan.record.pass_mark, |made| made.recipe.pass_mark);
        Ok(Self {
            score: marks.score.value(),
            passed: marks.score.meets(pass_mark),
        })
    }
}

impl ReviewTriggers {
    pub fn read(
        plan: &LoadedTask,
        repository: Option<&Repository>,
        state: &State,
        old: &Gold,
        new: &Gold,
    ) -> Self {
        Self {
            slow_drift: slow_drift(plan, repository, old, new).ok().flatten(),
            old_gold: Outcome::of(plan, new, Answer::Gold(&old.tables)).ok(),
            rejected_before: state
                .attention(&plan.config.name)
                .ok()
                .and_then(|attention| attention.rejected.get(&new.digest()).copied()),
        }
    }

    /// The signs that hold the task, and those that are only told.
    pub(super) fn weigh(&self, plan: &LoadedTask, when: ReviewWhen) -> (Vec<String>, Vec<String>) {
        let slow = match &self.slow_drift {
            Some(slow) => (slow.spans_cycles && slow.drift > plan.threshold)
                .then(|| format!("{slow}, which is over the threshold of {}", plan.threshold)),
            None => when
                .slow_drift
                .then(|| "slow drift cannot be measured: git's history here does not reach the last approval".into()),
        };
        let fails = self
            .old_gold
            .filter(|old| !old.passed)
            .map(|_| "an answer that matches the old gold would now fail".to_owned());
        let rejected = self.rejected_before.map(|at| {
            format!(
                "this very candidate was rejected before, on {}",
                at.strftime("%Y-%m-%d")
            )
        });
        let (mut holding, mut telling) = (Vec::new(), Vec::new());
        for (sign, holds) in [
            (slow, when.slow_drift),
            (fails, when.old_gold_fails),
            (rejected, true),
        ] {
            if holds { &mut holding } else { &mut telling }.extend(sign);
        }
        (holding, telling)
    }
}

impl std::fmt::Display for SlowDrift {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let event = if self.was_approved {
            "a person last approved it"
        } else {
            "it was first made"
        };
        let date = self.since.map_or(String::new(), |since| {
            format!(" on {}", since.strftime("%Y-%m-%d"))
        });
        write!(f, "the gold has drifted {} since {event}{date}", self.drift)
    }
}

fn slow_drift(
    plan: &LoadedTask,
    repository: Option<&Repository>,
    old: &Gold,
    new: &Gold,
) -> Result<Option<SlowDrift>> {
    if is_anchor(old) {
        return Ok(Some(measure(plan, old, new, false)));
    }
    let (Some(repository), dir) = (repository, &plan.config.gold_dir) else {
        return Ok(None);
    };
    // In `diff`, the old gold is not the latest. Nothing after it can be its anchor.
    let (digest, mut is_reached) = (old.digest(), false);
    let mut latest_anchor = None;
    for commit in repository.commits([dir])?.iter().rev() {
        let gold = Gold::at(repository, &commit.id, dir, &plan.contents())?;
        is_reached |= gold.digest() == digest;
        if is_anchor(&gold) && is_reached {
            return Ok(Some(measure(plan, &gold, new, true)));
        }
        latest_anchor = latest_anchor.or(Some(gold).filter(is_anchor));
    }
    // The old gold is then one that is not yet committed.
    Ok(latest_anchor
        .filter(|_| !is_reached)
        .map(|anchor| measure(plan, &anchor, new, true)))
}

/// Any gold but one that goldref accepted on its own.
fn is_anchor(gold: &Gold) -> bool {
    !gold.tables.is_empty()
        && gold
            .provenance
            .as_ref()
            .is_none_or(|made| made.change.verdict != Verdict::Accepted)
}

fn measure(plan: &LoadedTask, anchor: &Gold, new: &Gold, spans_cycles: bool) -> SlowDrift {
    let (counts, _) = plan.compare(&anchor.tables, &new.tables);
    let made = anchor.provenance.as_ref();
    let approval = made
        .filter(|made| made.change.verdict == Verdict::Review)
        .and_then(|made| made.approval.as_ref());
    let since = approval
        .map(|approval| approval.at)
        .or(made.map(|made| made.made_at));
    SlowDrift {
        drift: counts.fraction(),
        counts,
        since,
        was_approved: approval.is_some(),
        spans_cycles,
    }
}

/// The gold as HEAD has it, if it has any.
pub(super) fn committed(repository: &Repository, plan: &LoadedTask) -> Option<Gold> {
    let gold = Gold::at(
        repository,
        &repository.resolve("HEAD")?,
        &plan.config.gold_dir,
        &plan.contents(),
    )
    .ok()?;
    (!gold.tables.is_empty()).then_some(gold)
}

/// Refreshes that were not committed end up in one commit, so the threshold holds for them together.
pub(super) fn piled_up(
    repository: &Repository,
    plan: &LoadedTask,
    old: &Gold,
    new: &Gold,
) -> Option<String> {
    let head = committed(repository, plan).filter(|head| {
        !is_anchor(old) && head.tables != old.tables && head.source() == old.source()
    })?;
    let drift = plan.compare(&head.tables, &new.tables).0.fraction();
    (drift > plan.threshold).then(|| {
        format!(
            "with the changes that are not yet committed, drift is {drift}, which is over the threshold of {}",
            plan.threshold
        )
    })
}
