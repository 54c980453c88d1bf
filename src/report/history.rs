//! Past cycles, and the end of a review.

use std::fmt;

use console::style;

use super::{Inert, detail, moment, short};
use crate::review::{Decision, Log};

impl fmt::Display for Log {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.cycles.is_empty() {
            return writeln!(f, "No gold has been committed yet.");
        }
        let width = self
            .cycles
            .iter()
            .flat_map(|cycle| &cycle.tasks)
            .map(|step| step.task.chars().count())
            .max()
            .unwrap_or_default();
        for cycle in &self.cycles {
            writeln!(
                f,
                "{}  {}, {}",
                style(format!("Cycle {}", cycle.cycle)).bold(),
                short(&cycle.commit),
                moment(cycle.time)
            )?;
            for step in &cycle.tasks {
                let verdict = step
                    .verdict
                    .map_or("by hand".into(), |verdict| verdict.to_string());
                writeln!(
                    f,
                    "  {:width$}  {verdict:9}  drift {:>5}  {}",
                    Inert(&step.task),
                    step.drift.to_string(),
                    step.counts.counts(step.unit)
                )?;
                step.approval.iter().try_for_each(|approval| {
                    detail(
                        f,
                        "  approved by ",
                        &format!("{}: {}", approval.by, approval.reason),
                    )
                })?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let task = Inert(&self.task);
        match (self.accepted, &self.commit) {
            (true, Some(commit)) => {
                writeln!(f, "{task}: accepted, and committed as {}.", short(commit))?
            }
            (true, None) => writeln!(f, "{task}: accepted, and the gold is written.")?,
            (false, _) => writeln!(
                f,
                "{task}: rejected. The gold is untouched, and this candidate will be known if it comes again."
            )?,
        }
        self.notes.iter().try_for_each(|note| detail(f, "", note))?;
        self.commit_error
            .iter()
            .try_for_each(|error| writeln!(f, "{} {}", style("error:").red().bold(), Inert(error)))
    }
}

impl fmt::Display for crate::review::Proposal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (task, branch) = (Inert(&self.task), &self.branch);
        match &self.commit {
            Some(commit) => writeln!(
                f,
                "Committed the candidate of {task} to the branch {branch} as {}.",
                super::short(commit)
            )?,
            None => writeln!(
                f,
                "The branch {branch} has the candidate of {task} already."
            )?,
        }
        writeln!(
            f,
            "Merging that branch approves it. `goldref review {task} --markdown FILE` writes the text for a pull request."
        )
    }
}
