//! All that one pass over a FASTQ file finds out.

use std::io::{BufRead, Read};

use twox_hash::XxHash3_64;

use super::{Fingerprint, fastq, gzip};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Summary {
    pub fingerprint: Fingerprint,
    pub records: u64,
    pub bases: u64,
    /// A digest of the pair ids in their order. Mates are in step if their files have the same.
    pub names: u64,
    /// Whether any quality is other than the two that SRA Lite leaves, `?` and `$`.
    pub has_real_qualities: bool,
}

impl Summary {
    /// Reads plain or gzipped FASTQ to its end.
    pub fn of(input: impl BufRead + Send) -> Result<Self, fastq::Error> {
        Self::of_plain(
            gzip::inflated(input)
                .map_err(|cause| fastq::Error::Unreadable { records: 0, cause })?,
        )
    }

    pub fn of_plain(input: impl Read) -> Result<Self, fastq::Error> {
        let (mut summary, mut scratch) = (Self::default(), Vec::new());
        fastq::for_each(input, |record| {
            summary.fingerprint = summary.fingerprint
                + Fingerprint::of_read(record.sequence, record.quality, &mut scratch);
            summary.records += 1;
            summary.bases += record.sequence.len() as u64;
            summary.names = XxHash3_64::oneshot_with_seed(summary.names, record.pair_id());
            summary.has_real_qualities = summary.has_real_qualities
                || record.quality.iter().any(|score| !b"?$".contains(score));
        })?;
        Ok(summary)
    }

    /// Of the two files together. The order of names has no meaning then.
    pub fn and(self, other: Self) -> Self {
        Self {
            fingerprint: self.fingerprint + other.fingerprint,
            records: self.records + other.records,
            bases: self.bases + other.bases,
            names: 0,
            has_real_qualities: self.has_real_qualities || other.has_real_qualities,
        }
    }
}
