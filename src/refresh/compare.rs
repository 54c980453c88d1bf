//! The second step: gathering the facts that the verdict follows from.

use super::build::Candidate;
use super::task::Refresher;
use super::triggers::{read_triggers, uncommitted_drift};
use crate::drift::{Comparison, Fraction, ReviewTriggers, Source};
use crate::error::Result;
use crate::gold::{Gold, Storage};
use crate::kinds::LoadedTask;
use crate::text::some_of;

impl Refresher<'_> {
    pub(super) fn compare(
        &self,
        task: &LoadedTask,
        old: &Gold,
        candidate: &Candidate,
    ) -> Result<Comparison> {
        let new = &candidate.gold;
        let mut comparison = Comparison {
            old_source: old.source(),
            new_source: candidate.source,
            has_same_files: old.files == new.files,
            has_other_origin: old
                .provenance
                .as_ref()
                .is_some_and(|old| !task.is_origin_of(old)),
            drift: task.schema.drift(&old.files, &new.files),
            reasons_to_hold: Vec::new(),
            triggers: ReviewTriggers::default(),
        };
        // Such files may be the very gold that should have been written, so the task is not new.
        if old.source().is_none() && !task.unaccounted_files(&[old, new]).is_empty() {
            comparison.old_source = Some(Source::Live);
        }
        if comparison.is_weighed() {
            comparison.reasons_to_hold = task.schema.units.reasons_to_hold(&old.files, &new.files);
            comparison.triggers = read_triggers(task, self.repository, &self.state, old, new)?;
            if let Some(repository) = self.repository {
                comparison.triggers.uncommitted_drift =
                    uncommitted_drift(repository, task, old, new)?;
            }
        }
        Ok(comparison)
    }
}

/// What the counts do not show, and does not bear on the verdict.
pub(super) fn notes(
    task: &LoadedTask,
    old: &Gold,
    candidate: &Candidate,
    comparison: &Comparison,
) -> Vec<String> {
    let mut notes = Vec::new();
    let unaccounted = task.unaccounted_files(&[old, &candidate.gold]);
    if !unaccounted.is_empty() {
        notes.push(format!(
            "kept, and not compared, since the script does not write them: {}",
            some_of(unaccounted)
        ));
    }
    let is_only_rearranged =
        !comparison.has_same_files && comparison.drift.fraction() == Fraction::ZERO;
    if is_only_rearranged && task.schema.storage == Storage::Bytes {
        notes.push("the same rows and lines come in another order or layout".into());
    }
    notes
}
