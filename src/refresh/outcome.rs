//! What a refresh reports.

use serde::Serialize;

use crate::drift::{Drift, Fraction, Source, Verdict};
use crate::kinds::LoadedTask;

/// The result of a refresh.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Refresh {
    /// In name order. Tasks that have no recipe and no network are left out.
    pub tasks: Vec<TaskOutcome>,
    /// The commit that holds all gold that was written, if one was made.
    pub commit: Option<String>,
    /// Why the commit failed. The gold stays written, and the next refresh commits it.
    pub commit_error: Option<String>,
    /// What the user should know about the refresh as a whole.
    pub notes: Vec<String>,
}

/// The result for one task.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct TaskOutcome {
    /// The task's name.
    pub task: String,
    /// What was decided.
    pub verdict: Verdict,
    pub(crate) drift: Fraction,
    /// The counts behind the drift; all zero if the task failed before it had a table.
    #[serde(flatten)]
    pub counts: Drift,
    pub(crate) threshold: Fraction,
    #[serde(skip)]
    pub(crate) unit: &'static str,
    /// Why the verdict is what it is, and why gold was or was not committed.
    pub reasons: Vec<String>,
    /// What the services said that is worth knowing, and did not bear on the verdict.
    pub notes: Vec<String>,
    /// Where the task's gold, as it now stands, came from.
    pub source: Option<Source>,
    /// What a person should do now.
    pub next: Option<String>,
}

impl TaskOutcome {
    pub(crate) fn of(
        plan: &LoadedTask,
        verdict: Verdict,
        counts: Drift,
        reasons: Vec<String>,
    ) -> Self {
        Self {
            unit: plan.kind.unit,
            ..Self::new(&plan.config.name, verdict, plan.threshold, counts, reasons)
        }
    }

    fn new(
        task: &str,
        verdict: Verdict,
        threshold: Fraction,
        counts: Drift,
        reasons: Vec<String>,
    ) -> Self {
        Self {
            task: task.into(),
            verdict,
            drift: counts.fraction(),
            counts,
            threshold,
            unit: "row",
            reasons,
            notes: Vec::new(),
            source: None,
            next: None,
        }
    }

    pub(super) fn failed(task: &str, threshold: Fraction, reason: String) -> Self {
        Self::new(
            task,
            Verdict::Failed,
            threshold,
            Drift::default(),
            vec![reason],
        )
    }
}

impl Refresh {
    /// Whether something could not be done.
    pub fn has_failure(&self) -> bool {
        self.commit_error.is_some()
            || self
                .tasks
                .iter()
                .any(|task| task.verdict == Verdict::Failed)
    }

    /// Whether some gold awaits a person.
    pub fn needs_review(&self) -> bool {
        self.tasks
            .iter()
            .any(|task| task.verdict == Verdict::Review)
    }
}
