//! A task with its recipe and inputs read and checked, ready to be made.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::rc::Rc;

use serde_json::Map;

use super::{BuildContext, KINDS, Kind, Recipe, RecipeReader};
use crate::config::{Config, Keys, Settings, TaskConfig, Value};
use crate::drift::{Drift, Fraction};
use crate::error::{Error, Problem, Result};
use crate::fetch::VerifyJob;
use crate::files::{is_readme, visible_files};
use crate::fixtures::pack::Pack;
use crate::fixtures::{FixtureSet, Store};
use crate::gold::{Contents, Gold, ORACLE, PROVENANCE, Provenance, RecipeRecord, State};
use crate::http::{Http, Session};
use crate::table::{Table, Tables};
use crate::text::suggestion;

pub struct LoadedTask {
    pub config: TaskConfig,
    pub kind: &'static Kind,
    pub threshold: Fraction,
    pub record: RecipeRecord,
    /// Digests by path in the task.
    pub inputs: BTreeMap<String, String>,
    /// No gold depends on it, so it is not in the record.
    pub records_gene_xml: bool,
    pub(super) recipe: Box<dyn Recipe>,
    /// The files that a script is known to write.
    outputs: RefCell<BTreeSet<String>>,
}

impl LoadedTask {
    /// `None` if the task has no recipe, or one with a mistake, which is then among the problems.
    pub fn read(mut task: TaskConfig, config: &Config) -> Option<Self> {
        let mut keys = task.recipe.take()?;
        let kind = if keys.line().is_some() {
            read_kind(&mut keys)?
        } else {
            &super::oracle::KIND
        };
        let threshold = keys
            .get("threshold", Value::fraction)
            .unwrap_or(config.threshold);
        let pass_mark = keys
            .get("pass_mark", Value::fraction)
            .unwrap_or(kind.pass_mark);
        let records_gene_xml = keys.get("record_gene_xml", Value::flag).unwrap_or_default();
        let mut reader = RecipeReader {
            keys: &mut keys,
            task: &task,
            inputs: BTreeMap::new(),
            settings: Map::new(),
        };
        let recipe = (kind.parse)(&mut reader);
        let RecipeReader {
            inputs, settings, ..
        } = reader;
        keys.refuse_unknown();
        let places = [
            task.gold_dir.clone(),
            State::of(&config.root).waiting_gold(&task.name),
        ];
        let outputs = places
            .iter()
            .filter(|_| kind.name == ORACLE)
            .flat_map(|dir| Gold::listed_in(dir))
            .collect();
        Some(Self {
            outputs: RefCell::new(outputs),
            record: RecipeRecord {
                kind: kind.name.into(),
                pass_mark,
                settings,
            },
            recipe: recipe?,
            config: task,
            kind,
            threshold,
            inputs,
            records_gene_xml,
        })
    }

    /// The files that the gold is made from.
    pub fn sources(&self) -> Vec<PathBuf> {
        [self.config.file.clone()]
            .into_iter()
            .chain(self.inputs.keys().map(|input| self.config.dir.join(input)))
            .collect()
    }

    /// Whether the gold with this provenance was made from this recipe and input.
    pub fn made(&self, provenance: &Provenance) -> bool {
        provenance.recipe == self.record && provenance.inputs == self.inputs
    }

    pub fn table_names(&self) -> Vec<String> {
        self.recipe
            .table_names()
            .into_iter()
            .chain(self.outputs.borrow().iter().cloned())
            .collect()
    }

    pub fn is_script(&self) -> bool {
        self.kind.name == ORACLE
    }

    pub fn contents(&self) -> Contents {
        if self.is_script() {
            Contents::Outputs(self.outputs.borrow().clone())
        } else {
            Contents::Tables(self.kind.is_table)
        }
    }

    /// Which of the files in a gold folder are a script's shows only once it has run. Tells whether any is news.
    pub fn learn_outputs(&self, tables: &Tables) -> bool {
        let (mut outputs, names) = (
            self.outputs.borrow_mut(),
            tables.keys().filter(|_| self.is_script()),
        );
        names.filter(|name| outputs.insert((*name).clone())).count() > 0
    }

    /// For a script: the files in its gold folder that are in none of `golds`, other than a README.
    pub fn strays(&self, golds: &[&Gold]) -> Vec<String> {
        let dir = &self.config.gold_dir;
        let files = if self.is_script() {
            visible_files(dir)
        } else {
            Vec::new()
        };
        let names = files
            .iter()
            .filter(|file| !is_readme(file))
            .filter_map(|file| file.strip_prefix(dir).ok()?.to_str());
        let is_gold = |name: &str| {
            name == PROVENANCE || golds.iter().any(|gold| gold.tables.contains_key(name))
        };
        names
            .filter(|name| !is_gold(name))
            .map(Into::into)
            .collect()
    }

    pub fn gold(&self) -> Result<Gold> {
        Gold::read(&self.config.gold_dir, &self.contents())
    }

    /// A row for each thing that drift is counted over.
    pub fn units<'a>(&self, tables: &'a Tables) -> Cow<'a, Table> {
        self.recipe
            .units(tables)
            .map_or_else(|| (self.kind.units)(tables), Cow::Owned)
    }

    /// The drift, and the changes that need a person however few they are.
    pub fn compare(&self, old: &Tables, new: &Tables) -> (Drift, Vec<String>) {
        self.kind.compare_by(|tables| self.units(tables), old, new)
    }

    pub fn hosts(&self) -> Vec<&'static str> {
        self.recipe.hosts()
    }

    pub fn needs_services(&self) -> bool {
        self.recipe.needs_services()
    }

    /// What comes from the task's own files alone is as real offline as online, and so counts as live.
    pub fn connect(
        &self,
        session: &Rc<Session>,
        settings: &Settings,
        needs_services: bool,
    ) -> Result<Http> {
        match (needs_services, settings.offline) {
            (false, _) => Ok(FixtureSet::default().replay(session, self.config.hosts.clone())),
            (true, false) => Ok(session.live(self.config.hosts.clone())?),
            (true, true) => Ok(self.replay(session, self.fixtures(settings)?)),
        }
    }

    pub fn replay(&self, session: &Rc<Session>, store: Store) -> Http {
        FixtureSet::new(vec![store]).replay(session, self.config.hosts.clone())
    }

    pub fn fixtures(&self, settings: &Settings) -> Result<Store> {
        if let Some(pack) = settings.pack() {
            return Pack::open(&pack)?.store(&self.config.name);
        }
        let dir = &self.config.fixtures_dir;
        Store::open(dir)?.ok_or_else(|| {
            Error::failed(format!(
                "there are no fixtures in {}; run without --offline and BIOTERM_OFFLINE",
                dir.display()
            ))
        })
    }

    pub async fn divide(&self, job: &BuildContext<'_>) -> Result<Vec<VerifyJob>> {
        let whole = || {
            Problem::new(format!(
                "only a `bioproject` task has jobs; run `goldref refresh --only {}`",
                self.config.name
            ))
        };
        self.recipe.divide(job).ok_or_else(whole)?.await
    }

    pub async fn build(&self, job: &BuildContext<'_>) -> Result<Tables> {
        self.recipe.build(job).await
    }
}

fn read_kind(keys: &mut Keys) -> Option<&'static Kind> {
    let names: Vec<&str> = KINDS.iter().map(|kind| kind.name).collect();
    if keys.line_of("kind").is_none() {
        keys.complain(
            None,
            format!(
                "[metadata.refresh] lacks `kind`; set it to one of: {}",
                names.join(", ")
            ),
        );
    }
    keys.get("kind", |value| {
        let name = value.text()?;
        Kind::named(&name)
            .ok_or_else(|| format!("cannot be `{name}`; {}", suggestion(&name, &names)))
    })
}
