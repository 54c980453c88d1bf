//! Task kinds. Each has a file: its recipe keys, and how its gold is made, keyed and graded.

mod ask_again;
mod gold_history;
mod grading;
mod loaded_task;
mod names;
mod recipe_reader;
mod solve;

mod bioproject;
mod entrez_gene;
mod id_resolution;
mod mygene_query;
mod oracle;
mod read_trim;
mod uniprot_features;

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;

use futures_util::future::LocalBoxFuture;

pub use self::bioproject::LITE_REMEDY;
pub use self::gold_history::{GoldHistory, is_any_table};
pub use self::grading::{Answer, AnswerFolder, Check, GradeInput, GradeResult};
pub use self::loaded_task::LoadedTask;
pub use self::read_trim::{Staged, stage};
use self::recipe_reader::RecipeReader;
pub use self::solve::{Solution, SolveOptions, solve};
use crate::config::Settings;
use crate::drift::{Drift, Fraction};
use crate::error::Result;
use crate::fetch::{Verified, VerifyJob};
use crate::files::write_atomically;
use crate::gold::{Checksums, IsTable, RunRecord};
use crate::http::{Fault, Http};
use crate::services::ids::RunId;
use crate::table::{Table, Tables};

pub const KINDS: &[&Kind] = &[
    &bioproject::KIND,
    &entrez_gene::KIND,
    &id_resolution::KIND,
    &mygene_query::KIND,
    &oracle::KIND,
    &read_trim::KIND,
    &uniprot_features::KIND,
];

/// What the pipeline needs to know about one kind of task.
pub struct Kind {
    pub name: &'static str,
    pass_mark: Fraction,
    /// Reads the kind's own keys. `None` means that it has reported a mistake.
    parse: fn(&mut RecipeReader<'_>) -> Option<Box<dyn Recipe>>,
    pub is_table: IsTable,
    /// What drift is counted over: its name, a table with a row for each, and that table's key.
    pub unit: &'static str,
    units: fn(&Tables) -> Cow<'_, Table>,
    pub key: &'static [&'static str],
    /// The number of units, where some have no row.
    population: fn(&Tables) -> Option<u64>,
    /// Changes from the old to the new gold that need a person, however few they are.
    alarms: fn(&Tables, &Tables) -> Vec<String>,
    /// An error is never the answer's fault.
    pub grade: fn(&GradeInput<'_>) -> Result<GradeResult>,
}

impl Kind {
    pub fn named(name: &str) -> Option<&'static Self> {
        KINDS
            .iter()
            .copied()
            .find(|kind| kind.name.eq_ignore_ascii_case(name))
    }

    pub fn compare(&self, old: &Tables, new: &Tables) -> (Drift, Vec<String>) {
        self.compare_by(self.units, old, new)
    }

    fn compare_by(
        &self,
        units: impl Fn(&Tables) -> Cow<'_, Table>,
        old: &Tables,
        new: &Tables,
    ) -> (Drift, Vec<String>) {
        let drift = Drift::between(&units(old), &units(new), self.key);
        let total = [old, new]
            .into_iter()
            .filter_map(self.population)
            .fold(drift.total, u64::max);
        (Drift { total, ..drift }, (self.alarms)(old, new))
    }
}

/// One task's recipe, with its inputs read.
trait Recipe {
    /// The paths of its tables in the gold folder.
    fn table_names(&self) -> Vec<String>;

    /// Asks the services. An incomplete answer is an error, and never a smaller table.
    fn build<'a>(&'a self, job: &'a BuildContext<'a>) -> LocalBoxFuture<'a, Result<Tables>>;

    /// Whether making the gold takes any request.
    fn needs_services(&self) -> bool {
        true
    }

    /// The runs that are still to verify, if the kind can leave that to other machines.
    fn divide<'a>(
        &'a self,
        _: &'a BuildContext<'a>,
    ) -> Option<LocalBoxFuture<'a, Result<Vec<VerifyJob>>>> {
        None
    }

    /// The hosts without which it cannot be made.
    fn hosts(&self) -> Vec<&'static str> {
        Vec::new()
    }

    /// In place of the kind's, where the recipe has a say in them.
    fn units(&self, _: &Tables) -> Option<Table> {
        None
    }

    /// Whether an answer can be made from the task's folder alone.
    fn is_solved_locally(&self) -> bool {
        false
    }

    /// Writes a right answer into `output`, and names what it wrote. For most kinds that is the gold's tables.
    fn solve<'a>(
        &'a self,
        job: &'a BuildContext<'a>,
        output: &'a Path,
    ) -> LocalBoxFuture<'a, Result<Vec<String>>> {
        Box::pin(async move {
            let tables = self.build(job).await?;
            for (name, table) in &tables {
                write_atomically(&output.join(name), &table.bytes())?;
            }
            Ok(tables.into_keys().collect())
        })
    }
}

/// One making of a task's tables.
pub struct BuildContext<'a> {
    http: &'a Http,
    /// The gold so far. It only decides what is asked for twice.
    previous: &'a Tables,
    /// Runs that were verified before, and need not be downloaded while their checksums hold.
    known: Vec<Checksums>,
    /// For a kind that runs a script.
    settings: Settings,
    pub checksums: RefCell<Checksums>,
    pub notes: RefCell<Vec<String>>,
}

impl<'a> BuildContext<'a> {
    pub fn new(http: &'a Http, previous: &'a Tables, known: Vec<Checksums>) -> Self {
        Self {
            http,
            previous,
            known,
            settings: Settings::default(),
            checksums: RefCell::default(),
            notes: RefCell::default(),
        }
    }

    pub fn with(self, settings: &Settings) -> Self {
        Self {
            settings: settings.clone(),
            ..self
        }
    }

    fn vouch_for(&self, verified: &BTreeMap<RunId, Verified>) {
        self.checksums.replace(
            verified
                .iter()
                .map(|(id, record)| (id.to_string(), RunRecord::of(record)))
                .collect(),
        );
    }

    fn note(&self, note: impl Into<String>) {
        let (mut notes, note) = (self.notes.borrow_mut(), note.into());
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    /// A release is only a label on the gold, so the task does not fail for want of it.
    fn excuse(&self, release: Result<(), Fault>) {
        if let Err(fault) = release {
            self.note(format!("the service's release is not recorded: {fault}"));
        }
    }
}

/// The table called `name`; an empty one if there is none.
fn table<'a>(tables: &'a Tables, name: &str) -> Cow<'a, Table> {
    tables.get(name).map_or_else(Cow::default, Cow::Borrowed)
}

fn no_alarms(_: &Tables, _: &Tables) -> Vec<String> {
    Vec::new()
}
