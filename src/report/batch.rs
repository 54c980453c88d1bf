//! The steps of a refresh on several machines.

use std::fmt;

use super::{Inert, detail};
use crate::refresh::{BatchPlan, BatchResult};
use crate::text::{counted, size};

impl fmt::Display for BatchPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (jobs, verified) = (
            counted(self.jobs.len(), "job"),
            counted(self.verified, "run"),
        );
        writeln!(
            f,
            "{}: {jobs} with {} to download; {verified} verified before",
            Inert(&self.task),
            size(self.bytes)
        )?;
        self.notes
            .iter()
            .try_for_each(|note| detail(f, "note: ", note))
    }
}

impl fmt::Display for BatchResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "{}: verified {}, {}",
            self.run,
            counted(self.records, "read"),
            self.fingerprint
        )
    }
}
