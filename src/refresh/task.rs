//! One task's way through the pipeline, up to writing its gold or holding its candidate.

use std::rc::Rc;

use super::batch::Batch;
use super::preflight::hand_edits;
use super::triggers::{ReviewTriggers, piled_up};
use super::{PendingCommit, RefreshOptions, TaskOutcome, record, scripts};
use crate::config::{Config, Settings};
use crate::drift::{Comparison, Fraction, Source, Verdict};
use crate::error::{Error, Result};
use crate::fixtures::{Files, FixtureSet, Store};
use crate::git::Repository;
use crate::gold::{Change, Checksums, Entry, Gold, Provenance, State};
use crate::http::{Http, Session};
use crate::kinds::{BuildContext, LoadedTask};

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
    pub(super) async fn run<'p>(&self, plan: &'p LoadedTask) -> PendingCommit<'p> {
        let (old, attempt) = match plan.gold() {
            Ok(old) => {
                let attempt = self.try_run(plan, &old).await;
                (old, attempt)
            }
            Err(error) => (Gold::default(), Err(error)),
        };
        let mut done = attempt.unwrap_or_else(|error| {
            PendingCommit::new(
                plan,
                TaskOutcome::failed(&plan.config.name, plan.threshold, error.to_string()),
                &[],
            )
        });
        if !self.options.dry_run && !done.wrote {
            done.remember(&self.state, &old, None);
        }
        done
    }

    async fn try_run<'p>(&self, plan: &'p LoadedTask, old: &Gold) -> Result<PendingCommit<'p>> {
        let waiting = self.state.candidate(&plan.config.name);
        let mut new = self.rebuild(plan, old, waiting.as_ref()).await?;
        let wider = plan
            .learn_outputs(&new.gold.tables)
            .then(|| self.read_again(plan, &new.gold, old))
            .transpose()?;
        let old = wider.as_ref().unwrap_or(old);
        let outcome = self.judge(plan, old, &mut new);
        let mut done = PendingCommit::new(plan, outcome, &[old, &new.gold]);
        let fixtures = self.fixtures_of(&mut done, &new, old).await?;
        match done.outcome.verdict {
            Verdict::Failed => {}
            Verdict::Review if self.options.dry_run => {}
            Verdict::Review => {
                let name = &plan.config.name;
                self.state.hold(
                    name,
                    &Entry::new(Verdict::Review, &done.outcome.reasons, old),
                    &new.gold,
                    fixtures,
                )?;
                done.outcome.next = Some(format!(
                    "`goldref review {name}` shows what changed, and the likely cause"
                ));
            }
            _ => {
                done.write_fixtures(&fixtures)?;
                self.settle(&mut done, new, old, waiting.as_ref())?;
            }
        }
        Ok(done)
    }

    /// Where the answers come from, the runs that need no download, and notes.
    fn connect(
        &self,
        plan: &LoadedTask,
        old: &Gold,
        waiting: Option<&Gold>,
    ) -> Result<(Http, Vec<Checksums>, Vec<String>)> {
        if let Some(batch) = self.batch {
            let gathered = batch.gather(plan, &old.digest())?;
            let http = FixtureSet::new(vec![gathered.answers]).replay_as(
                &self.session,
                plan.config.hosts.clone(),
                gathered.source,
            );
            return Ok((http, vec![gathered.known], gathered.notes));
        }
        let mut known = old.known_runs(waiting);
        if self.settings.offline && plan.needs_services() {
            known = record::only_unread(known, &plan.fixtures(self.settings)?)?;
        }
        Ok((
            plan.connect(&self.session, self.settings, plan.needs_services())?,
            known,
            Vec::new(),
        ))
    }

    async fn rebuild(
        &self,
        plan: &LoadedTask,
        old: &Gold,
        waiting: Option<&Gold>,
    ) -> Result<Rebuilt> {
        let (http, known, mut notes) = self.connect(plan, old, waiting)?;
        if plan.needs_services() && http.source() == Source::Live && self.keeps_fixtures(plan) {
            http.record();
        }
        let job = BuildContext::new(&http, &old.tables, known).with(self.settings);
        let tables = plan.build(&job).await?;
        let source = http.source();
        let mut provenance = Provenance::new(
            &plan.config.name,
            plan.record.clone(),
            plan.inputs.clone(),
            source,
        );
        provenance.releases = http.releases();
        provenance.checksums = job.checksums.take();
        provenance.approval = old
            .provenance
            .as_ref()
            .and_then(|made| made.approval.clone());
        notes.extend(job.notes.take());
        Ok(Rebuilt {
            gold: Gold::new(tables, provenance),
            source,
            notes,
            http,
        })
    }

    /// The gold, now that a script has shown which files in the folder are part of it.
    fn read_again(&self, plan: &LoadedTask, new: &Gold, old: &Gold) -> Result<Gold> {
        self.repository
            .map(|repository| scripts::refuse_ignored(repository, plan, old, new))
            .transpose()?;
        let edits = self
            .repository
            .map(|repository| hand_edits(repository, plan))
            .transpose()?;
        Error::unless_empty(edits.unwrap_or_default())?;
        plan.gold()
    }

    fn keeps_fixtures(&self, plan: &LoadedTask) -> bool {
        let places = [
            &plan.config.fixtures_dir,
            &self.state.waiting_fixtures(&plan.config.name),
        ];
        !self.options.dry_run
            && (self.options.fixtures || places.into_iter().any(|dir| Store::exists(dir)))
    }

    /// The fixtures to store with `new`. There are none where those of the task may stay as they are.
    async fn fixtures_of(
        &self,
        done: &mut PendingCommit<'_>,
        new: &Rebuilt,
        old: &Gold,
    ) -> Result<Files> {
        let (plan, outcome) = (done.plan, &mut done.outcome);
        let is_foreign = new.source != Source::Live
            && plan.needs_services()
            && (!self.settings.offline || self.settings.pack.is_some());
        if outcome.verdict == Verdict::Failed {
            return Ok(Files::new());
        }
        if is_foreign && new.gold.tables != old.tables && Store::exists(&plan.config.fixtures_dir) {
            return Err(Error::failed(
                "the gold would change, and the task's own fixtures could not follow it; refresh from the services, and not from a pack or a fixtures server",
            ));
        }
        outcome.notes.extend(
            (is_foreign && self.options.fixtures)
                .then(|| "no fixtures were recorded, since the answers came from fixtures".into()),
        );
        if is_foreign || !new.http.is_recording() {
            return Ok(Files::new());
        }
        let may_stay = !self.options.fixtures && new.gold.tables == old.tables;
        if may_stay
            && (!Store::exists(&plan.config.fixtures_dir)
                || record::is_current(plan, &self.session, &new.gold).await)
        {
            return Ok(Files::new());
        }
        let (files, notes) = record::record(plan, &self.session, &new.http, &new.gold).await?;
        let is_worse =
            !notes.is_empty() && record::is_current(plan, &self.session, &new.gold).await;
        outcome.notes.extend(
            notes
                .into_iter()
                .chain(is_worse.then(|| "the earlier fixtures were kept".into())),
        );
        Ok(if is_worse { Files::new() } else { files })
    }

    fn judge(&self, plan: &LoadedTask, old: &Gold, new: &mut Rebuilt) -> TaskOutcome {
        let (drift, mut alarms) = plan.compare(&old.tables, &new.gold.tables);
        let mut comparison = Comparison {
            old: old
                .source()
                .or(scripts::may_have_other_gold(plan, old, &new.gold).then_some(Source::Live)),
            new: new.source,
            same_tables: old.tables == new.gold.tables,
            drift,
            threshold: plan.threshold,
            alarms: Vec::new(),
        };
        let mut notes = std::mem::take(&mut new.notes);
        if comparison.is_weighed() {
            let signs = ReviewTriggers::read(plan, self.repository, &self.state, old, &new.gold);
            let (holding, telling) = signs.weigh(plan, self.config.review_when);
            alarms.extend(holding);
            alarms.extend(
                self.repository
                    .and_then(|repository| piled_up(repository, plan, old, &new.gold)),
            );
            notes.extend(telling);
        }
        comparison.alarms = alarms;
        let has_new_tables = !comparison.same_tables;
        let (verdict, mut reasons) = comparison.decide();
        notes.extend(scripts::notes(
            plan,
            old,
            &new.gold,
            has_new_tables && drift.fraction() == Fraction::ZERO,
            self.options,
        ));
        if has_new_tables && old.provenance.as_ref().is_some_and(|made| !plan.made(made)) {
            reasons.push("the recipe or its input has changed since the gold was made".into());
        }
        new.gold
            .provenance
            .iter_mut()
            .for_each(|made| made.change = Change { verdict, drift });
        TaskOutcome {
            notes,
            source: old.source(),
            ..TaskOutcome::of(plan, verdict, drift, reasons)
        }
    }

    /// Writes what there is to write for a task that needs no person.
    fn settle(
        &self,
        done: &mut PendingCommit<'_>,
        new: Rebuilt,
        old: &Gold,
        waiting: Option<&Gold>,
    ) -> Result<()> {
        let is_unchanged = done.outcome.verdict == Verdict::Unchanged;
        let (update, reason) = if is_unchanged {
            updated_provenance(new.gold, old).unzip()
        } else {
            (Some(new.gold), None)
        };
        done.outcome.reasons.extend(reason.map(Into::into));
        let current = update.as_ref().unwrap_or(old);
        (done.outcome.source, done.settled) = (current.source(), current.provenance.clone());
        if self.options.dry_run {
            return Ok(());
        }
        // Fixtures that agree with the gold say nothing against a candidate from the live services.
        if new.source == Source::Live
            || !is_unchanged
            || waiting.and_then(Gold::source) == Some(new.source)
        {
            self.state.discard(&done.plan.config.name)?;
        }
        update.map_or(Ok(()), |gold| done.write(&self.state, &gold, old))
    }
}

struct Rebuilt {
    gold: Gold,
    source: Source,
    notes: Vec<String>,
    http: Http,
}

/// For tables that are unchanged: the gold to write all the same, and why.
fn updated_provenance(mut new: Gold, old: &Gold) -> Option<(Gold, &'static str)> {
    let (Some(before), Some(now)) = (&old.provenance, &mut new.provenance) else {
        return Some((new, "the gold had no provenance"));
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
    let reason = if (&before.task, &before.recipe, &before.inputs)
        != (&now.task, &now.recipe, &now.inputs)
    {
        "the provenance now records the changed recipe or input"
    } else if before.source == Source::Sample && now.source != Source::Sample {
        // Left as a sample, it would be replaced without review however much the next refresh changed.
        "real data gives the same tables, so the gold is no longer a sample"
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
