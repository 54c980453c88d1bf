//! The results of `init` and `check`.

use std::fmt;

use console::style;

use super::Inert;
use crate::setup::{Checked, Initialized, Severity};
use crate::text::counted;

impl fmt::Display for Initialized {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.notes.iter().try_for_each(|note| writeln!(f, "{}", Inert(note)))?;
        for (what, paths) in [(style("created").green(), &self.created), (style("kept   ").dim(), &self.kept)] {
            paths.iter().try_for_each(|path| writeln!(f, "{what}  {}", Inert(&path.display().to_string())))?;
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
            let label =
                if finding.severity == Severity::Error { style("error:").red() } else { style("warning:").yellow() };
            writeln!(f, "{} {}", label.bold(), Inert(&finding.problem.to_string()))?;
        }
        let errors = self.findings.iter().filter(|finding| finding.severity == Severity::Error).count();
        let (gap, warnings) = (if self.findings.is_empty() { "" } else { "\n" }, self.findings.len() - errors);
        writeln!(
            f,
            "{gap}Checked {}: {}, {}.",
            counted(self.tasks, "task"),
            counted(errors, "mistake"),
            counted(warnings, "warning")
        )
    }
}
