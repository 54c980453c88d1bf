//! A fetch: what was delivered, what was not, and why.

use std::fmt;

use console::style;

use super::Inert;
use crate::fetch::{Delivery, Status};
use crate::text::{counted, size};

/// Longer lists are in `skipped.tsv` and in `--json`.
const MOST_LINES: usize = 40;

impl fmt::Display for Delivery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (project, runs) in &self.projects {
            writeln!(f, "{project}  {}", counted(runs, "run"))?;
        }
        if self.dry_run && !self.metadata_only {
            self.write_plan(f)?;
        }
        // A dry run writes no `skipped.tsv`, so it shows them all.
        let shown = if self.dry_run { usize::MAX } else { MOST_LINES };
        let (failed, left_out): (Vec<_>, Vec<_>) =
            self.skipped.iter().partition(|skipped| skipped.failed);
        for skipped in failed.iter().chain(&left_out).take(shown) {
            let label = if skipped.failed {
                style("failed").red().bold()
            } else {
                style("left out").yellow()
            };
            writeln!(
                f,
                "{label} {}: {}",
                skipped.accession,
                Inert(&skipped.reason)
            )?;
        }
        self.notes
            .iter()
            .try_for_each(|note| writeln!(f, "{} {}", style("note:").dim(), Inert(note)))?;
        writeln!(f, "\n{}", Inert(&self.summary()))?;
        if !self.dry_run
            && (!self.runs.is_empty() || !left_out.is_empty())
            && !self.skipped.is_empty()
        {
            let again = if failed.is_empty() {
                ""
            } else {
                " Running the command again keeps what is done."
            };
            writeln!(
                f,
                "{} failed and {} left out: see skipped.tsv.{again}",
                failed.len(),
                left_out.len()
            )?;
        }
        Ok(())
    }
}

impl Delivery {
    fn write_plan(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for entry in self.runs.iter().take(MOST_LINES) {
            let plan = match (entry.status, entry.source) {
                (Status::Planned, Some(source)) => {
                    format!(
                        "{}, {} from {source}",
                        counted(entry.files, "file"),
                        size(entry.bytes)
                    )
                }
                (Status::Planned, None) => "no file with the submitted qualities is listed".into(),
                _ => "already there".into(),
            };
            writeln!(f, "  {}  {plan}", entry.run)?;
        }
        match self.runs.len().saturating_sub(MOST_LINES) {
            0 => Ok(()),
            more => writeln!(f, "  and {more} more; --json lists them all"),
        }
    }

    fn summary(&self) -> String {
        let (runs, output) = (counted(self.runs.len(), "run"), &self.output);
        let present = match self
            .runs
            .iter()
            .filter(|entry| entry.status == Status::Present)
            .count()
        {
            0 => String::new(),
            count => format!(" ({count} already there)"),
        };
        match (self.dry_run, self.metadata_only) {
            _ if self.runs.is_empty() => "No run was delivered.".into(),
            (true, true) => format!("Dry run: would write the metadata of {runs} to {output}."),
            (true, false) => format!(
                "Dry run: {runs}{present}; would download {}, {}.",
                counted(self.files, "file"),
                size(self.bytes)
            ),
            (false, true) => format!("Wrote the metadata of {runs} to {output}."),
            (false, false) => format!("Delivered {runs} to {output}, verified{present}."),
        }
    }
}
