//! The results of the `fixtures` commands.

use std::fmt;

use console::style;

use super::{Inert, detail};
use crate::proxy::{Listening, Served, Wrappers};
use crate::refresh::{FixtureStatus, Packed, Verification};
use crate::text::{counted, joined, shell_word, size};

const MOST_MISSES_SHOWN: usize = 30;

impl fmt::Display for Verification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self
            .tasks
            .iter()
            .map(|task| task.task.chars().count())
            .max()
            .unwrap_or_default();
        self.pack.iter().try_for_each(|pack| {
            writeln!(f, "In the pack {}:", Inert(&pack.display().to_string()))
        })?;
        for task in &self.tasks {
            let status = match task.status {
                FixtureStatus::Verified => style("verified").green(),
                FixtureStatus::Stale => style("stale").red(),
                FixtureStatus::Damaged => style("damaged").red(),
                FixtureStatus::Absent => style("no fixtures").dim(),
            };
            writeln!(f, "{:width$}  {status}", Inert(&task.task))?;
            task.reason
                .iter()
                .try_for_each(|reason| detail(f, "", reason))?;
            if task.status == FixtureStatus::Stale && self.pack.is_none() {
                detail(
                    f,
                    "next: ",
                    &format!(
                        "`goldref refresh --fixtures --only {}` records them again",
                        task.task
                    ),
                )?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Packed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.verification)?;
        match (&self.file, self.bytes, &self.digest) {
            (Some(file), Some(bytes), Some(digest)) => {
                writeln!(
                    f,
                    "Wrote {} ({}), {digest}",
                    Inert(&file.display().to_string()),
                    size(bytes)
                )?;
                writeln!(
                    f,
                    "It holds no gold: the graders need the gold folders too."
                )
            }
            _ => writeln!(
                f,
                "Nothing was packed. Mend those fixtures, or choose the other tasks with --only."
            ),
        }
    }
}

/// Lines that a shell can take as they are.
impl fmt::Display for Listening {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "# Serving the fixtures at {}, as a proxy and as a mirror. Ctrl-C stops.",
            self.url
        )?;
        self.notes
            .iter()
            .try_for_each(|note| writeln!(f, "# note: {}", Inert(note)))?;
        self.environment
            .iter()
            .try_for_each(|(name, value)| writeln!(f, "export {name}={}", shell_word(value)))
    }
}

impl fmt::Display for Served {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "goldref: {}, {} not in the fixtures",
            counted(self.requests as usize, "request"),
            self.missed
        )?;
        for miss in self.misses.iter().take(MOST_MISSES_SHOWN) {
            let times = if miss.count > 1 {
                format!(" ({} times)", miss.count)
            } else {
                String::new()
            };
            let lack = if miss.kind == crate::proxy::MissKind::Narrowed {
                "answered without "
            } else {
                ""
            };
            detail(
                f,
                &format!("{}: ", miss.kind.name()),
                &format!("{}: {lack}{}{times}", miss.host, miss.what),
            )?;
        }
        if let more @ 1.. = self.misses.len().saturating_sub(MOST_MISSES_SHOWN) {
            detail(f, "", &format!("and {more} more; --misses FILE lists all"))?;
        }
        Ok(())
    }
}

impl fmt::Display for Wrappers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (dir, fixtures) = (
            self.dir.display().to_string(),
            self.fixtures.display().to_string(),
        );
        writeln!(f, "Wrote {} in {}.", joined(&self.tools, ", "), Inert(&dir))?;
        self.notes
            .iter()
            .try_for_each(|note| detail(f, "note: ", note))?;
        writeln!(
            f,
            "With BIOTERM_OFFLINE=1 they answer from {}. Put them first on PATH:",
            Inert(&fixtures)
        )?;
        writeln!(f, "    export PATH={}:\"$PATH\"", Inert(&shell_word(&dir)))
    }
}
