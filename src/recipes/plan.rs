//! A task with its recipe and inputs read and checked, ready to be made.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde::Serialize;
use serde_json::{Map, Value as Json};

use super::{Job, KINDS, Kind, Recipe};
use crate::drift::Share;
use crate::error::{Error, Problem, Result};
use crate::files::{digest, digest_of_file};
use crate::fixtures::pack::Pack;
use crate::fixtures::{Shelf, Store};
use crate::gold::{Provenance, RecipeRecord};
use crate::table::Tables;
use crate::table::list::{self, Item};
use crate::text::{joined, suggestion};
use crate::upstream::ids::Taxon;
use crate::upstream::{Http, Session};
use crate::workspace::{Keys, Settings, Task, Value, Workspace};

pub struct Plan {
    pub task: Task,
    pub kind: &'static Kind,
    pub threshold: Share,
    pub record: RecipeRecord,
    /// Digests by path in the task.
    pub inputs: BTreeMap<String, String>,
    /// No gold depends on it, so it is not in the record.
    pub records_gene_xml: bool,
    pub(super) recipe: Box<dyn Recipe>,
}

impl Plan {
    /// `None` if the task has no recipe, or one with a mistake, which is then among the problems.
    pub fn read(mut task: Task, workspace: &Workspace) -> Option<Self> {
        let mut keys = task.recipe.take()?;
        let kind = read_kind(&mut keys)?;
        let threshold = keys.get("threshold", Value::share).unwrap_or(workspace.threshold);
        let pass_mark = keys.get("pass_mark", Value::share).unwrap_or(kind.pass_mark);
        let records_gene_xml = keys.get("record_gene_xml", Value::flag).unwrap_or_default();
        let mut reader = Reader { keys: &mut keys, dir: &task.dir, inputs: BTreeMap::new(), settings: Map::new() };
        let recipe = (kind.parse)(&mut reader);
        let Reader { inputs, settings, .. } = reader;
        keys.refuse_unknown();
        Some(Self {
            record: RecipeRecord { kind: kind.name.into(), pass_mark, settings },
            recipe: recipe?,
            task,
            kind,
            threshold,
            inputs,
            records_gene_xml,
        })
    }

    /// The files that the gold is made from.
    pub fn sources(&self) -> Vec<PathBuf> {
        [self.task.file.clone()].into_iter().chain(self.inputs.keys().map(|input| self.task.dir.join(input))).collect()
    }

    /// Whether the gold with this provenance was made from this recipe and input.
    pub fn made(&self, provenance: &Provenance) -> bool {
        provenance.recipe == self.record && provenance.inputs == self.inputs
    }

    pub fn table_names(&self) -> Vec<String> {
        self.recipe.table_names()
    }

    pub fn needs_services(&self) -> bool {
        self.recipe.needs_services()
    }

    /// What comes from the task's own files alone is as real offline as online, and so counts as live.
    pub fn connect(&self, session: &Rc<Session>, settings: &Settings, needs_services: bool) -> Result<Http> {
        match (needs_services, settings.offline) {
            (false, _) => Ok(Shelf::default().replay(session, self.task.hosts.clone())),
            (true, false) => Ok(session.live(self.task.hosts.clone())?),
            (true, true) => Ok(self.replay(session, self.fixtures(settings)?)),
        }
    }

    pub fn replay(&self, session: &Rc<Session>, store: Store) -> Http {
        Shelf::new(vec![store]).replay(session, self.task.hosts.clone())
    }

    pub fn fixtures(&self, settings: &Settings) -> Result<Store> {
        if let Some(pack) = settings.pack() {
            return Pack::open(&pack)?.store(&self.task.name);
        }
        let dir = &self.task.fixtures_dir;
        Store::open(dir)?.ok_or_else(|| {
            Error::failed(format!(
                "there are no fixtures in {}; run without --offline and BIOTERM_OFFLINE",
                dir.display()
            ))
        })
    }

    pub async fn build(&self, job: &Job<'_>) -> Result<Tables> {
        self.recipe.build(job).await
    }
}

fn read_kind(keys: &mut Keys) -> Option<&'static Kind> {
    let names: Vec<&str> = KINDS.iter().map(|kind| kind.name).collect();
    if keys.line_of("kind").is_none() {
        keys.complain(None, format!("[metadata.refresh] lacks `kind`; set it to one of: {}", names.join(", ")));
    }
    keys.get("kind", |value| {
        let name = value.text()?;
        Kind::named(&name).ok_or_else(|| format!("cannot be `{name}`; {}", suggestion(&name, &names)))
    })
}

/// A recipe's keys, and a record of what was made of them for the provenance.
pub struct Reader<'a> {
    pub(super) keys: &'a mut Keys,
    pub(super) dir: &'a Path,
    inputs: BTreeMap<String, String>,
    settings: Map<String, Json>,
}

impl Reader<'_> {
    /// Records a value that the gold depends on.
    pub(super) fn keep<T: Serialize>(&mut self, key: &str, value: T) -> T {
        self.settings.insert(key.into(), serde_json::json!(value));
        value
    }

    /// The list in the file that `input` names, sorted.
    pub(super) fn input<T: Item>(&mut self) -> Option<Vec<T>> {
        self.keys.require("input", "\"data/ids.txt\"");
        let (dir, name) = (self.dir, self.file_name("input")?);
        let items: BTreeSet<T> =
            list::read(&dir.join(&name)).map_err(|problems| self.keys.problems().add_all(problems)).ok()?;
        self.inputs.insert(name.clone(), digest(joined(&items, "\n") + "\n"));

        Some(items.into_iter().collect())
    }

    /// The file that `key` names, which counts by its bytes.
    pub(super) fn file(&mut self, key: &'static str) -> Option<PathBuf> {
        let name = self.file_name(key)?;
        let path = self.dir.join(&name);
        let unreadable = |error| self.keys.problems().add(Problem::in_file(&path, format!("cannot be read: {error}")));
        self.inputs.insert(name, digest_of_file(&path).map_err(unreadable).ok()?);
        Some(path)
    }

    fn file_name(&mut self, key: &'static str) -> Option<String> {
        let dir = self.dir;
        let name = self.keys.get(key, |value| {
            let name = value.text()?;
            let path = dir.join(&name);
            if path.is_file() {
                Ok(name)
            } else {
                Err(format!("names {}, which is not a file; the path is relative to the task's folder", path.display()))
            }
        })?;
        Some(self.keep(key, name))
    }

    pub(super) fn taxon(&mut self) -> Taxon {
        let parse = |value: &Value| {
            value
                .whole(1..=u64::MAX)
                .map_err(|_| "must be an NCBI taxonomy id, such as 9606 for human or 10090 for mouse".into())
        };
        let taxon = self.keys.get("taxon", parse).map_or(Taxon::HUMAN, Taxon);
        self.keep("taxon", taxon)
    }
}
