//! The fourth step: writing a task's gold and fixtures, or holding its candidate.

use std::collections::BTreeSet;

use super::TaskOutcome;
use super::build::Candidate;
use super::task::Refresher;
use crate::drift::{Source, Verdict};
use crate::error::Result;
use crate::fixtures::{Files, Store};
use crate::gold::{Gold, Provenance, RefreshRecord, State, same_checksums};
use crate::kinds::LoadedTask;

/// A task that has been decided, with what the commit needs to know of it.
pub struct PendingCommit<'a> {
    pub task: &'a LoadedTask,
    pub outcome: TaskOutcome,
    /// Whether this run wrote to the gold folder.
    pub wrote_gold: bool,
    pub wrote_fixtures: bool,
    /// The names of the gold's files, before and after.
    pub file_names: BTreeSet<String>,
    /// Of the gold that is now in the folder, if that is fit to commit.
    pub to_commit: Option<Provenance>,
}

impl<'a> PendingCommit<'a> {
    pub fn new(task: &'a LoadedTask, outcome: TaskOutcome, golds: &[&Gold]) -> Self {
        let names = golds.iter().flat_map(|gold| gold.file_names());
        Self {
            task,
            outcome,
            wrote_gold: false,
            wrote_fixtures: false,
            file_names: names.map(String::from).collect(),
            to_commit: None,
        }
    }

    /// Puts `new` in the place of `old`, and remembers both for `review`.
    pub fn write_gold(&mut self, state: &State, new: &Gold, old: &Gold) -> Result<()> {
        new.replace(&self.task.config.gold_dir, old)?;
        self.wrote_gold = true;
        self.remember(state, new, Some(old));
        Ok(())
    }

    /// Fixtures go first. Were we stopped in between, the gold would still differ from the services'
    /// responses, and the next refresh would write both.
    pub fn write_fixtures(&mut self, files: &Files) -> Result<()> {
        let dir = &self.task.config.fixtures_dir;
        if files.is_empty() || holds_exactly(dir, files) {
            return Ok(());
        }
        Store::replace(dir, files)?;
        self.wrote_fixtures = true;
        self.outcome
            .notes
            .push(format!("the fixtures in {} were recorded", dir.display()));
        Ok(())
    }

    pub(super) fn remember(&mut self, state: &State, gold: &Gold, replaced: Option<&Gold>) {
        let mut record = RefreshRecord::new(self.outcome.verdict, &self.outcome.reasons, gold);
        record.error_kind = self.outcome.error_kind;
        if let Err(error) = state.remember(self.task.name(), &record, replaced) {
            self.outcome
                .notes
                .push(format!("the verdict is not remembered: {error}"));
        }
    }
}

fn holds_exactly(fixtures_dir: &std::path::Path, files: &Files) -> bool {
    let Ok(Some(store)) = Store::open(fixtures_dir) else {
        return false;
    };
    store.files().is_ok_and(|present| present == *files)
}

impl Refresher<'_> {
    pub(super) fn hold(
        &self,
        pending: &mut PendingCommit<'_>,
        old: &Gold,
        candidate: &Candidate,
        fixtures: Files,
    ) -> Result<()> {
        if self.options.dry_run {
            return Ok(());
        }
        let name = pending.task.name();
        let record = RefreshRecord::new(Verdict::Review, &pending.outcome.reasons, old);
        self.state.hold(name, &record, &candidate.gold, fixtures)?;
        pending.outcome.next = Some(format!(
            "`goldref review {name}` shows what changed, and the likely cause"
        ));
        Ok(())
    }

    /// Writes what there is to write for a task that needs no person. `held` is an earlier candidate.
    pub(super) fn write(
        &self,
        pending: &mut PendingCommit<'_>,
        old: &Gold,
        candidate: Candidate,
        fixtures: &Files,
        held: Option<&Gold>,
    ) -> Result<()> {
        let is_unchanged = pending.outcome.verdict == Verdict::Unchanged;
        let mut new = candidate.gold;
        let mut needs_writing = true;
        if is_unchanged {
            match update_provenance(&mut new, old) {
                Some(reason) => pending.outcome.reasons.push(reason.into()),
                None => needs_writing = false,
            }
        }
        let resulting = if needs_writing { &new } else { old };
        pending.outcome.source = resulting.source();
        pending.to_commit = resulting.provenance.clone();
        if self.options.dry_run {
            return Ok(());
        }

        pending.write_fixtures(fixtures)?;
        // Fixtures that agree with the gold say nothing against a candidate from the live services.
        let outdates_held = !is_unchanged
            || candidate.source == Source::Live
            || held.and_then(Gold::source) == Some(candidate.source);
        if outdates_held {
            self.state.discard_candidate(pending.task.name())?;
        }
        if needs_writing {
            pending.write_gold(&self.state, &new, old)?;
        }
        Ok(())
    }
}

/// For `new` gold with the same files as `old`: why it must be written all the same, if it must.
/// What is still true of the old provenance is carried over.
fn update_provenance(new: &mut Gold, old: &Gold) -> Option<&'static str> {
    let (Some(before), Some(now)) = (&old.provenance, &mut new.provenance) else {
        return Some("the gold had no provenance");
    };
    // That fixtures give the same tables does not make live gold any less live.
    if before.source < now.source {
        *now = Provenance {
            task: now.task.clone(),
            recipe: now.recipe.clone(),
            inputs: now.inputs.clone(),
            gold: now.gold.clone(),
            ..before.clone()
        };
    }
    now.change = before.change;
    if before.task != now.task || before.recipe != now.recipe || before.inputs != now.inputs {
        Some("the provenance now records the changed recipe or input")
    } else if before.source == Source::Sample && now.source != Source::Sample {
        // Left as a sample, it would be replaced without review however much the next refresh changed.
        Some("real data gives the same tables, so the gold is no longer a sample")
    } else if !same_checksums(&before.checksums, &now.checksums) {
        Some("the archive's files have new checksums, and the same reads")
    } else if !old.is_intact {
        Some("the provenance did not match the gold's files")
    } else {
        None
    }
}
