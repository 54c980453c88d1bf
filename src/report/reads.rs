//! What the commands on reads have done.

use std::fmt;

use super::{Inert, SAMPLE, detail};
use crate::drift::Source;
use crate::kinds::Staged;
use crate::reads::{Fingerprinted, Trimmed};
use crate::text::counted;

impl fmt::Display for Fingerprinted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "{}  {}  {}",
            self.fingerprint,
            counted(self.records, "record"),
            counted(self.bases, "base")
        )
    }
}

impl fmt::Display for Trimmed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counters = self.counters;
        let width = counters.pairs_in.to_string().len();
        let line = |f: &mut fmt::Formatter<'_>, label: &str, pairs: u64, rest: &str| {
            writeln!(
                f,
                "{label:22} {pairs:>width$}  {:5.1}%{rest}",
                100.0 * pairs as f64 / counters.pairs_in.max(1) as f64
            )
        };
        writeln!(f, "{:22} {}", "Pairs read", counters.pairs_in)?;
        line(
            f,
            "Trimmed for adapter",
            counters.adapter_trimmed_reads / 2,
            &format!("  ({})", counted(counters.adapter_trimmed_bases, "base")),
        )?;
        line(
            f,
            "Removed: low quality",
            counters.low_quality_reads / 2,
            "",
        )?;
        line(f, "Removed: too many N", counters.too_many_n_reads / 2, "")?;
        line(
            f,
            "Removed: too short",
            (counters.too_short_reads + counters.adapter_dimer_reads) / 2,
            "",
        )?;
        line(f, "Pairs kept", counters.pairs_out, "")?;
        self.notes
            .iter()
            .try_for_each(|note| writeln!(f, "note: {note}"))
    }
}

impl fmt::Display for Staged {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.files.is_empty() {
            return writeln!(
                f,
                "{}: its recipe fetches no input, so there is nothing to stage.",
                Inert(&self.task)
            );
        }
        writeln!(
            f,
            "{}: staged the reads that its gold was made from",
            Inert(&self.task)
        )?;
        self.files.iter().try_for_each(|file| detail(f, "", file))?;
        if self.source == Some(Source::Sample) {
            writeln!(f, "These reads are a sample, {SAMPLE}.")
        } else {
            Ok(())
        }
    }
}
