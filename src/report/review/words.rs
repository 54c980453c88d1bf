//! The sentences of a review, as plain text.

use crate::drift::Graded;
use crate::drift::{Source, Verdict};
use crate::report::{SAMPLE, score};
use crate::review::{Review, Showing, TaskReview};
use crate::text::counted;

pub(super) struct Section {
    pub title: &'static str,
    pub lines: Vec<String>,
}

impl Review {
    pub(super) fn title(&self) -> String {
        match &self.showing {
            Showing::Held => format!("{} for review", counted(self.tasks.len(), "task")),
            Showing::LastRefresh if self.tasks.is_empty() => {
                "Nothing awaits review, and no refresh has run in this checkout".into()
            }
            Showing::LastRefresh => "Nothing awaits review. The last refresh".into(),
            Showing::Diff { from, to } => format!("Gold from {from} to {to}"),
        }
    }

    /// The command that gives every row of `task`.
    pub(super) fn command_for_all(&self, task: &TaskReview) -> String {
        match &self.showing {
            Showing::Diff { from, to } => {
                let revisions: String = [from, to]
                    .iter()
                    .filter(|name| !name.contains(' '))
                    .map(|commit| format!(" {commit}"))
                    .collect();
                format!("goldref diff {}{revisions} --all", task.task)
            }
            _ => format!("goldref review {} --all", task.task),
        }
    }
}

impl TaskReview {
    pub(super) fn standing(&self) -> String {
        match self.verdict {
            Some(Verdict::Review) if self.is_held => "held for review".into(),
            Some(Verdict::Review) => "rejected".into(),
            Some(verdict) => verdict.to_string(),
            None if self.drift > self.threshold => "over the threshold".into(),
            None => "within the threshold".into(),
        }
    }

    /// Whether there are two golds to compare.
    pub(super) fn has_drift(&self) -> bool {
        self.is_held || !matches!(self.verdict, Some(Verdict::Failed | Verdict::Review))
    }

    pub(super) fn measure(&self) -> String {
        if !self.has_drift() {
            return "The gold is untouched.".into();
        }
        format!(
            "Drift is {} against a threshold of {}: {}.",
            self.drift,
            self.threshold,
            self.counts.counts(self.schema.unit)
        )
    }

    /// What the measure does not already say.
    pub(super) fn remarks(&self) -> Vec<String> {
        let reasons = self
            .reasons
            .iter()
            .filter(|reason| !(self.has_drift() && reason.starts_with("drift of ")))
            .cloned();
        let slow = self
            .triggers
            .slow_drift
            .known()
            .filter(|slow| slow.spans_cycles)
            .map(ToString::to_string);
        let slow = slow.filter(|slow| !self.reasons.iter().any(|reason| reason.starts_with(slow)));
        let stale = self
            .stale
            .map(|why| format!("it can no longer be accepted: {why}"));
        let sample =
            (self.source == Some(Source::Sample)).then(|| format!("this is sample gold, {SAMPLE}"));
        stale
            .into_iter()
            .chain(reasons)
            .chain(slow)
            .chain(sample)
            .map(|remark| sentence(&remark))
            .collect()
    }

    pub(super) fn sections(&self) -> Vec<Section> {
        let sections = [
            ("Likely cause", self.cause_lines()),
            ("Upstream releases", self.release_lines()),
            ("Effect on scores", self.score_lines()),
        ];
        sections
            .into_iter()
            .filter(|(_, lines)| !lines.is_empty())
            .map(|(title, lines)| Section { title, lines })
            .collect()
    }

    fn cause_lines(&self) -> Vec<String> {
        let mut lines: Vec<String> = self
            .causes
            .iter()
            .map(|cause| format!("{} ({} of the change)", cause.text, cause.share))
            .collect();
        match (lines.is_empty(), self.unexplained.as_f64() > 0.0) {
            (true, true) => {
                lines.push("No known pattern fits these changes. Read the rows.".into())
            }
            (false, true) => lines.push(format!(
                "No known pattern fits the other {}.",
                self.unexplained
            )),
            (_, false) => {}
        }
        lines
    }

    fn release_lines(&self) -> Vec<String> {
        let lines = self.releases.iter().map(|release| {
            match [&release.before, &release.after]
                .map(|name| name.as_deref().unwrap_or("not recorded"))
            {
                [before, after] if before == after => {
                    format!("{}: {before} before and after", release.service)
                }
                [before, after] => format!("{}: {before} before, {after} after", release.service),
            }
        });
        let unknown = (self.releases.is_empty() && !self.rows.rows.is_empty())
            .then(|| "None is recorded.".into());
        lines.chain(unknown).collect()
    }

    fn score_lines(&self) -> Vec<String> {
        let old = self.triggers.old_gold.known().map(|old| {
            format!(
                "An answer that was right by the old gold {}, with a score of {}.",
                if old.passed {
                    "still passes"
                } else {
                    "now fails"
                },
                score(old.score)
            )
        });
        let shown = |outcome: Graded| {
            format!(
                "{} ({})",
                score(outcome.score),
                if outcome.passed { "pass" } else { "fail" }
            )
        };
        let models = self.models.iter().map(|model| {
            format!(
                "{}: {} before, {} after{}",
                model.model,
                shown(model.before),
                shown(model.after),
                if model.flips { ". FLIPS" } else { "" }
            )
        });
        old.into_iter()
            .chain(models)
            .chain(self.unscored.iter().map(|why| {
                format!("The stored answers cannot be scored against both golds: {why}.")
            }))
            .collect()
    }

    /// The commands that end the review.
    pub(super) fn commands(&self) -> Vec<String> {
        match (self.is_held, self.stale) {
            (false, _) => Vec::new(),
            (true, Some(_)) => vec![format!("goldref refresh --only {}", self.task)],
            (true, None) => {
                vec![
                    format!("goldref accept {} --reason \"...\"", self.task),
                    format!("goldref reject {}", self.task),
                ]
            }
        }
    }
}

fn sentence(text: &str) -> String {
    let mut letters = text.chars();
    let first: String = letters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .collect();
    format!("{first}{}.", letters.as_str().trim_end_matches('.'))
}
