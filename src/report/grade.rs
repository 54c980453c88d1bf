//! A score, and why it is not higher.

use std::fmt;

use console::style;

use super::{Inert, SAMPLE, detail, score};
use crate::drift::Source;
use crate::grade::{Existence, Grade, Mode};
use crate::text::some_of;

impl fmt::Display for Grade {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = if self.passed {
            style("passed").green().bold()
        } else {
            style("failed").red().bold()
        };
        let offline = if self.mode == Mode::Offline {
            " (offline)"
        } else {
            ""
        };
        writeln!(
            f,
            "{}  {verdict}  score {}, pass mark {}{offline}",
            Inert(&self.task),
            score(self.score),
            self.pass_mark.as_f64()
        )?;
        let width = self
            .components
            .keys()
            .map(String::len)
            .max()
            .unwrap_or_default();
        self.components.iter().try_for_each(|(name, value)| {
            writeln!(f, "    {:width$}  {}", Inert(name), score(*value))
        })?;
        if !self.reasons.is_empty() {
            writeln!(f, "\nWhere the answer differs")?;
            self.reasons
                .iter()
                .try_for_each(|reason| detail(f, "", reason))?;
        }
        self.write_checks(f)?;
        self.write_confirmations(f)?;
        if self.gold_source == Source::Sample {
            writeln!(f, "\nThe gold is a sample, {SAMPLE}.")?;
        }
        Ok(())
    }
}

impl Grade {
    fn write_checks(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.checks.is_empty() {
            writeln!(f, "\nChecks, which do not alter the score")?;
        }
        for check in &self.checks {
            let verdict = if check.passed {
                style("ok    ").green()
            } else {
                style("FAILED").red()
            };
            writeln!(
                f,
                "    {verdict}  {}\n            {}",
                check.claim,
                style(Inert(&check.evidence)).dim()
            )?;
        }
        Ok(())
    }

    fn write_confirmations(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(confirmations) = &self.confirmations else {
            return Ok(());
        };
        if confirmations.is_empty() {
            return writeln!(f, "\nThe answer has no identifier that the gold lacks.");
        }
        writeln!(f, "\nIdentifiers that the gold lacks, at their services")?;
        for (status, label) in [
            (Existence::Existing, "existing: "),
            (Existence::NotExisting, "not existing: "),
            (Existence::Unconfirmed, "unconfirmed: "),
        ] {
            let ids = some_of(
                confirmations
                    .iter()
                    .filter(|found| found.status == status)
                    .map(|found| &found.id),
            );
            if !ids.is_empty() {
                detail(f, label, &ids)?;
            }
        }
        confirmations
            .iter()
            .find_map(|found| found.reason.as_ref())
            .map_or(Ok(()), |reason| detail(f, "because: ", reason))
    }
}
