//! One task's way through the pipeline. The commit follows once all tasks have gone this way.

use std::rc::Rc;

use super::batch::Batch;
use super::{PendingCommit, RefreshOptions, TaskOutcome};
use crate::config::{Config, Settings};
use crate::drift::{Rules, Verdict, decide};
use crate::error::Result;
use crate::git::Repository;
use crate::gold::{Gold, State};
use crate::http::Session;
use crate::kinds::LoadedTask;

/// What all the tasks of a refresh share. Each step has its methods in a file of its name.
pub(super) struct Refresher<'a> {
    pub config: &'a Config,
    pub repository: Option<&'a Repository>,
    pub session: Rc<Session>,
    pub state: State,
    pub settings: &'a Settings,
    pub options: &'a RefreshOptions,
    /// Work that was done beforehand, in place of the services.
    pub batch: Option<&'a Batch>,
}

impl Refresher<'_> {
    /// An error fails this task alone.
    pub(super) async fn refresh_task<'t>(&self, task: &'t LoadedTask) -> PendingCommit<'t> {
        let mut old = Gold::default();
        let mut pending = match self.run_steps(task, &mut old).await {
            Ok(pending) => pending,
            Err(error) => PendingCommit::new(task, TaskOutcome::failed(task, &error), &[]),
        };
        if !self.options.dry_run && !pending.wrote_gold {
            pending.remember(&self.state, &old, None);
        }
        pending
    }

    /// Leaves the gold that it found in `old`, also if a later step fails.
    async fn run_steps<'t>(
        &self,
        task: &'t LoadedTask,
        old: &mut Gold,
    ) -> Result<PendingCommit<'t>> {
        *old = task.gold()?;
        let held = self.state.candidate(task.name(), &task.layout());

        // Build.
        let mut candidate = self.build(task, old, held.as_ref()).await?;
        if let Some(wider) = self.read_newly_named_gold(task, old, &candidate)? {
            *old = wider;
        }

        // Compare and decide.
        let comparison = self.compare(task, old, &candidate)?;
        let ruling = decide(&comparison, self.rules(task));
        candidate.set_change(ruling.verdict, comparison.drift);
        let mut outcome = TaskOutcome::new(task, ruling.verdict, comparison.drift, ruling.reasons);
        outcome.source = old.source();
        outcome.notes.append(&mut candidate.notes);
        outcome.notes.extend(ruling.notes);
        outcome
            .notes
            .extend(super::compare::notes(task, old, &candidate, &comparison));

        // Write.
        let mut pending = PendingCommit::new(task, outcome, &[old, &candidate.gold]);
        if ruling.verdict == Verdict::Failed {
            return Ok(pending);
        }
        let fixtures = self
            .fixtures_to_store(task, old, &candidate, &mut pending.outcome.notes)
            .await?;
        if ruling.verdict == Verdict::Review {
            self.hold(&mut pending, old, &candidate, fixtures)?;
        } else {
            self.write(&mut pending, old, candidate, &fixtures, held.as_ref())?;
        }
        Ok(pending)
    }

    fn rules(&self, task: &LoadedTask) -> Rules {
        Rules {
            threshold: task.threshold,
            holds_slow_drift: self.config.review_when.slow_drift,
            holds_if_old_gold_fails: self.config.review_when.old_gold_fails,
        }
    }
}
