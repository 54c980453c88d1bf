//! Writing a task's gold and fixtures, and keeping what the commit needs to know of that.

use super::TaskOutcome;
use crate::error::Result;
use crate::fixtures::{Files, Store};
use crate::gold::{Entry, Gold, Provenance, State};
use crate::kinds::LoadedTask;

/// A task that is ready for the commit.
pub struct PendingCommit<'a> {
    pub plan: &'a LoadedTask,
    pub outcome: TaskOutcome,
    /// Whether this run wrote to the gold folder.
    pub wrote: bool,
    /// Whether it wrote to the fixtures folder.
    pub recorded: bool,
    /// The names of the gold's files, before and after.
    pub files: Vec<String>,
    /// Of the gold that is now in the folder, if that is fit to commit.
    pub settled: Option<Provenance>,
}

impl<'a> PendingCommit<'a> {
    pub fn new(plan: &'a LoadedTask, outcome: TaskOutcome, golds: &[&Gold]) -> Self {
        Self {
            plan,
            outcome,
            wrote: false,
            recorded: false,
            files: golds
                .iter()
                .flat_map(|gold| gold.file_names())
                .map(Into::into)
                .collect(),
            settled: None,
        }
    }

    /// Puts `new` in the place of `old`, and remembers both for `review`.
    pub fn write(&mut self, state: &State, new: &Gold, old: &Gold) -> Result<()> {
        new.replace(&self.plan.config.gold_dir, old)?;
        self.wrote = true;
        self.remember(state, new, Some(old));
        Ok(())
    }

    /// Fixtures go first. Were we stopped in between, the gold would still differ from the services'
    /// answers, and the next refresh would write both.
    pub fn write_fixtures(&mut self, files: &Files) -> Result<()> {
        let dir = &self.plan.config.fixtures_dir;
        if !files.is_empty()
            && !Store::open(dir)
                .ok()
                .flatten()
                .is_some_and(|store| store.files().is_ok_and(|held| held == *files))
        {
            Store::replace(dir, files)?;
            self.recorded = true;
            self.outcome
                .notes
                .push(format!("the fixtures in {} were recorded", dir.display()));
        }
        Ok(())
    }

    pub(super) fn remember(&mut self, state: &State, gold: &Gold, before: Option<&Gold>) {
        let entry = Entry::new(self.outcome.verdict, &self.outcome.reasons, gold);
        if let Err(error) = state.remember(&self.plan.config.name, &entry, before) {
            self.outcome
                .notes
                .push(format!("the verdict is not remembered: {error}"));
        }
    }
}
