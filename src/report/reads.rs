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
        let pairs_in = counters.pairs_in;
        let width = pairs_in.to_string().len();
        let line = |label: &str, pairs: u64| {
            let percent = 100.0 * pairs as f64 / pairs_in.max(1) as f64;
            format!("{label:22} {pairs:>width$}  {percent:5.1}%")
        };
        writeln!(f, "{:22} {pairs_in}", "Pairs read")?;
        let trimmed = line("Trimmed for adapter", self.pairs_trimmed());
        writeln!(f, "{trimmed}  ({})", counted(self.bases_trimmed(), "base"))?;

        let too_short_reads = counters.too_short_reads + counters.adapter_dimer_reads;
        for (label, pairs) in [
            ("Removed: low quality", counters.low_quality_reads / 2),
            ("Removed: too many N", counters.too_many_n_reads / 2),
            ("Removed: too short", too_short_reads / 2),
            ("Pairs kept", counters.pairs_out),
        ] {
            writeln!(f, "{}", line(label, pairs))?;
        }
        for note in &self.notes {
            writeln!(f, "note: {note}")?;
        }
        Ok(())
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
        for file in &self.files {
            detail(f, "", file)?;
        }
        if self.source == Some(Source::Sample) {
            writeln!(f, "These reads are a sample, {SAMPLE}.")?;
        }
        Ok(())
    }
}
