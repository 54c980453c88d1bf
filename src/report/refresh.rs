//! A refresh: a line for each task, and what became of the gold.

use std::fmt;

use console::{Style, style};

use super::{Inert, SAMPLE, detail};
use crate::drift::{Source, Verdict};
use crate::refresh::{Refresh, TaskOutcome};

impl fmt::Display for Refresh {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.tasks.is_empty() {
            return writeln!(
                f,
                "There is nothing to refresh: no task has a recipe or is a network task."
            );
        }
        let width = self
            .tasks
            .iter()
            .map(|task| task.task.chars().count())
            .max()
            .unwrap_or_default();
        for task in &self.tasks {
            write_task(f, task, width)?;
        }
        writeln!(f, "\n{}.", tally(&self.tasks))?;
        if let Some(commit) = &self.commit {
            writeln!(
                f,
                "Committed the gold as {}.",
                style(super::short(commit)).bold()
            )?;
        }
        if let Some(error) = &self.commit_error {
            writeln!(f, "{} {}", style("error:").red().bold(), Inert(error))?;
        }
        self.notes
            .iter()
            .try_for_each(|note| writeln!(f, "{}", Inert(note)))?;
        if self
            .tasks
            .iter()
            .any(|task| task.source == Some(Source::Sample))
        {
            writeln!(
                f,
                "Gold marked (sample) is {SAMPLE}. A live refresh replaces it."
            )?;
        }
        Ok(())
    }
}

fn write_task(f: &mut fmt::Formatter<'_>, task: &TaskOutcome, width: usize) -> fmt::Result {
    let colour = match task.verdict {
        Verdict::Unchanged => Style::new(),
        Verdict::Created | Verdict::Accepted => Style::new().green(),
        Verdict::Review => Style::new().yellow().bold(),
        Verdict::Failed => Style::new().red().bold(),
    };
    let summary = match task.verdict {
        Verdict::Failed => "gold untouched".into(),
        _ => format!(
            "drift {:>5}  {}",
            task.drift.to_string(),
            task.counts.counts(task.unit)
        ),
    };
    let sample = if task.source == Some(Source::Sample) {
        " (sample)"
    } else {
        ""
    };
    writeln!(
        f,
        "{:width$}  {:9}  {summary}{sample}",
        Inert(&task.task),
        colour.apply_to(task.verdict)
    )?;
    task.reasons
        .iter()
        .try_for_each(|reason| detail(f, "", reason))?;
    task.notes
        .iter()
        .try_for_each(|note| detail(f, "note: ", note))?;
    task.next
        .iter()
        .try_for_each(|next| detail(f, "next: ", next))
}

fn tally(tasks: &[TaskOutcome]) -> String {
    let wordings = [
        (Verdict::Unchanged, "unchanged"),
        (Verdict::Created, "created"),
        (Verdict::Accepted, "accepted"),
        (Verdict::Review, "held for review"),
        (Verdict::Failed, "failed"),
    ];
    let counts = wordings.map(|(verdict, wording)| {
        (
            tasks.iter().filter(|task| task.verdict == verdict).count(),
            wording,
        )
    });
    crate::text::joined(
        counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, wording)| format!("{count} {wording}")),
        ", ",
    )
}
