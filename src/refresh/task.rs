//! One task's way through the pipeline, up to writing its gold or holding its candidate.

use std::rc::Rc;

use super::TaskOutcome;
use crate::drift::{Comparison, Source, Verdict};
use crate::error::Result;
use crate::gold::{Change, Checksums, Gold, Provenance, State};
use crate::recipes::{Job, Plan};
use crate::upstream::Session;

pub(super) struct Refresher {
    pub session: Rc<Session>,
    pub state: State,
    pub offline: bool,
    pub dry_run: bool,
}

pub(super) struct Done<'a> {
    pub plan: &'a Plan,
    pub outcome: TaskOutcome,
    /// Whether this run wrote to the gold folder.
    pub wrote: bool,
    /// The names of the gold's files, before and after.
    pub files: Vec<String>,
    /// How the tables now in the gold folder came about, if they are fit to commit.
    pub change: Option<Change>,
}

impl Refresher {
    pub(super) async fn run<'a>(&self, plan: &'a Plan) -> Done<'a> {
        let mut done = self.try_run(plan).await.unwrap_or_else(|error| {
            let outcome = TaskOutcome::failed(&plan.task.name, plan.threshold, error.to_string());
            Done { plan, outcome, wrote: false, files: Vec::new(), change: None }
        });
        if !self.dry_run
            && let Err(error) = self.state.remember(&plan.task.name, done.outcome.verdict, &done.outcome.reasons)
        {
            done.outcome.notes.push(format!("the verdict is not remembered: {error}"));
        }
        done
    }

    async fn try_run<'a>(&self, plan: &'a Plan) -> Result<Done<'a>> {
        let old = Gold::read(&plan.task.gold_dir, plan.kind.is_table)?;
        let waiting = self.state.candidate(&plan.task.name, plan.kind.is_table);
        let (new, outcome) = self.rebuild(plan, &old, waiting.as_ref()).await?;
        let files = old.file_names().chain(new.file_names()).map(Into::into).collect();
        let mut done = Done { plan, outcome, wrote: false, files, change: None };
        match done.outcome.verdict {
            Verdict::Failed => {}
            Verdict::Review => self.hold(&mut done, &new, &old)?,
            _ => self.settle(&mut done, new, &old, waiting.as_ref())?,
        }
        Ok(done)
    }

    async fn rebuild(&self, plan: &Plan, old: &Gold, waiting: Option<&Gold>) -> Result<(Gold, TaskOutcome)> {
        let (http, source) = plan.connect(&self.session, self.offline)?;
        let job = Job::new(&http, &old.tables, known_runs([Some(old), waiting]));
        let tables = plan.build(&job).await?;

        let (drift, alarms) = plan.kind.compare(&old.tables, &tables);
        let same_tables = old.tables == tables;
        let (verdict, mut reasons) =
            Comparison { old: old.source(), new: source, same_tables, drift, threshold: plan.threshold, alarms }
                .decide();
        if !same_tables && old.provenance.as_ref().is_some_and(|made| !plan.made(made)) {
            reasons.push("the recipe or its input has changed since the gold was made".into());
        }

        let mut provenance =
            Provenance::new(plan.record.clone(), plan.inputs.clone(), source, Change { verdict, drift });
        provenance.releases = http.releases();
        provenance.checksums = job.checksums.take();
        provenance.approval = old.provenance.as_ref().and_then(|made| made.approval.clone());
        let outcome = TaskOutcome::new(&plan.task.name, verdict, plan.threshold, drift, reasons);
        Ok((
            Gold::new(tables, provenance),
            TaskOutcome { unit: plan.kind.unit, notes: job.notes.take(), source: old.source(), ..outcome },
        ))
    }

    fn hold(&self, done: &mut Done<'_>, candidate: &Gold, old: &Gold) -> Result<()> {
        if self.dry_run {
            return Ok(());
        }
        let task = &done.plan.task;
        self.state.hold(&task.name, candidate, old, &done.outcome.reasons)?;
        let (gold, waiting) = (task.gold_dir.display(), self.state.candidate_dir(&task.name));
        let waiting = waiting.display();
        done.outcome.next = Some(format!(
            "compare with `git diff --no-index {gold} {waiting}`; to accept, copy the candidate's files over the gold and refresh again"
        ));
        Ok(())
    }

    /// Writes what there is to write for a task that needs no person.
    fn settle(&self, done: &mut Done<'_>, new: Gold, old: &Gold, waiting: Option<&Gold>) -> Result<()> {
        let source = new.source();
        let update = match done.outcome.verdict {
            Verdict::Unchanged => updated_provenance(new, old).map(|(gold, reason)| {
                done.outcome.reasons.push(reason.into());
                gold
            }),
            _ => Some(new),
        };
        let current = update.as_ref().unwrap_or(old);
        done.outcome.source = current.source();
        done.change = current.provenance.as_ref().map(|provenance| provenance.change);
        if self.dry_run {
            return Ok(());
        }
        // Fixtures that agree with the gold say nothing against a candidate from the live services.
        if source == Some(Source::Live)
            || done.outcome.verdict != Verdict::Unchanged
            || waiting.and_then(Gold::source) == source
        {
            self.state.discard(&done.plan.task.name)?;
        }
        if let Some(gold) = update {
            gold.replace(&done.plan.task.gold_dir, old)?;
            done.wrote = true;
        }
        Ok(())
    }
}

/// An edited provenance could vouch for reads that nobody saw, so only whole gold counts.
fn known_runs(golds: [Option<&Gold>; 2]) -> Vec<Checksums> {
    let whole = golds.into_iter().flatten().filter(|gold| gold.is_intact);
    whole.filter_map(|gold| Some(gold.provenance.as_ref()?.checksums.clone())).collect()
}

/// For tables that are unchanged: the gold to write all the same, and why.
fn updated_provenance(mut new: Gold, old: &Gold) -> Option<(Gold, &'static str)> {
    let (Some(before), Some(now)) = (&old.provenance, &mut new.provenance) else {
        return Some((new, "the gold had no provenance"));
    };
    // That fixtures give the same tables does not make live gold any less live.
    if before.source == Source::Live && now.source != Source::Live {
        *now = Provenance {
            recipe: now.recipe.clone(),
            inputs: now.inputs.clone(),
            gold: now.gold.clone(),
            ..before.clone()
        };
    }
    let reason = if before.recipe != now.recipe || before.inputs != now.inputs {
        "the provenance now records the changed recipe or input"
    } else if before.checksums != now.checksums {
        "the archive's files have new checksums, and the same reads"
    } else if !old.is_intact {
        "the provenance did not match the gold's files"
    } else {
        return None;
    };
    now.change = before.change;
    Some((new, reason))
}
