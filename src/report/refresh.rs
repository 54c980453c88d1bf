//! A refresh: a line for each task, and what became of the gold.

use std::fmt;

use console::{Style, style};

use super::{Inert, SAMPLE, details, error_line, short, widest};
use crate::drift::{Source, Verdict};
use crate::refresh::{Refresh, TaskOutcome};

impl fmt::Display for Refresh {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.tasks.is_empty() {
            writeln!(
                f,
                "There is nothing to refresh: no task has a recipe or is a network task."
            )?;
            return self.write_notes(f);
        }
        let width = widest(self.tasks.iter().map(|task| &task.task));
        for task in &self.tasks {
            write_task(f, task, width)?;
        }
        writeln!(f, "\n{}.", verdict_counts(&self.tasks))?;
        if let Some(commit) = &self.commit {
            writeln!(f, "Committed the gold as {}.", style(short(commit)).bold())?;
        }
        if let Some(error) = &self.commit_error {
            error_line(f, error)?;
        }
        self.write_notes(f)?;
        if self.tasks.iter().any(is_sample) {
            writeln!(
                f,
                "Gold marked (sample) is {SAMPLE}. A live refresh replaces it."
            )?;
        }
        Ok(())
    }
}

impl Refresh {
    fn write_notes(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for note in &self.notes {
            writeln!(f, "{}", Inert(note))?;
        }
        Ok(())
    }
}

fn is_sample(task: &TaskOutcome) -> bool {
    task.source == Some(Source::Sample)
}

fn write_task(f: &mut fmt::Formatter<'_>, task: &TaskOutcome, width: usize) -> fmt::Result {
    let colour = match task.verdict {
        Verdict::Unchanged => Style::new(),
        Verdict::Created | Verdict::Accepted => Style::new().green(),
        Verdict::Review => Style::new().yellow().bold(),
        Verdict::Failed => Style::new().red().bold(),
    };
    let name = Inert(&task.task);
    let verdict = colour.apply_to(task.verdict);
    let summary = if task.verdict == Verdict::Failed {
        "gold untouched".into()
    } else {
        let drift = task.drift.to_string();
        format!("drift {drift:>5}  {}", task.counts.counts(task.unit))
    };
    let sample = if is_sample(task) { " (sample)" } else { "" };
    writeln!(f, "{name:width$}  {verdict:9}  {summary}{sample}")?;
    details(f, "", &task.reasons)?;
    details(f, "lost: ", &task.losses)?;
    details(f, "note: ", &task.notes)?;
    details(f, "next: ", &task.next)
}

/// Such as `2 unchanged, 1 held for review`.
fn verdict_counts(tasks: &[TaskOutcome]) -> String {
    let wordings = [
        (Verdict::Unchanged, "unchanged"),
        (Verdict::Created, "created"),
        (Verdict::Accepted, "accepted"),
        (Verdict::Review, "held for review"),
        (Verdict::Failed, "failed"),
    ];
    let mut counts = Vec::new();
    for (verdict, wording) in wordings {
        let count = tasks.iter().filter(|task| task.verdict == verdict).count();
        if count > 0 {
            counts.push(format!("{count} {wording}"));
        }
    }
    counts.join(", ")
}
