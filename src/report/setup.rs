//! The results of `init`, `check` and `doctor`.

use std::fmt;

use console::style;

use super::{Inert, detail};
use crate::setup::{Checked, Diagnosis, Initialized, Severity};
use crate::text::counted;

impl fmt::Display for Initialized {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.notes
            .iter()
            .try_for_each(|note| writeln!(f, "{}", Inert(note)))?;
        for (what, paths) in [
            (style("created").green(), &self.created),
            (style("kept   ").dim(), &self.kept),
        ] {
            paths.iter().try_for_each(|path| {
                writeln!(f, "{what}  {}", Inert(&path.display().to_string()))
            })?;
        }
        match &self.task {
            Some(task) => writeln!(
                f,
                "\nNext: `goldref refresh --offline --only {task}` makes the sample's gold, and `goldref check` looks for mistakes."
            ),
            None => writeln!(
                f,
                "\nNext: `goldref check` looks for mistakes, and `goldref refresh --dry-run` shows what would change."
            ),
        }
    }
}

impl fmt::Display for Checked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for finding in &self.findings {
            let label = if finding.severity == Severity::Error {
                style("error:").red()
            } else {
                style("warning:").yellow()
            };
            writeln!(
                f,
                "{} {}",
                label.bold(),
                Inert(&finding.problem.to_string())
            )?;
        }
        let errors = self
            .findings
            .iter()
            .filter(|finding| finding.severity == Severity::Error)
            .count();
        let (gap, warnings) = (
            if self.findings.is_empty() { "" } else { "\n" },
            self.findings.len() - errors,
        );
        writeln!(
            f,
            "{gap}Checked {}: {}, {}.",
            counted(self.tasks, "task"),
            counted(errors, "mistake"),
            counted(warnings, "warning")
        )
    }
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for tried in &self.services {
            writeln!(
                f,
                "{:13} {}",
                tried.service,
                if tried.ok {
                    style("answers as expected").green()
                } else {
                    style("failed").red().bold()
                }
            )?;
            tried
                .reason
                .iter()
                .try_for_each(|reason| detail(f, "", reason))?;
        }
        let rate = if self.api_key == "unset" {
            ", so NCBI allows 3 requests a second and not 10"
        } else {
            ""
        };
        writeln!(f, "{:13} {}{rate}\n", "NCBI_API_KEY", self.api_key)?;
        for program in &self.programs {
            match &program.path {
                Some(path) => writeln!(
                    f,
                    "{:13} {}",
                    program.name,
                    Inert(&path.display().to_string())
                )?,
                None => writeln!(
                    f,
                    "{:13} not found; needed only for {}",
                    program.name, program.needed_for
                )?,
            }
        }
        self.notes
            .iter()
            .try_for_each(|note| writeln!(f, "\n{note}"))
    }
}
