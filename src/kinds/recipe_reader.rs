//! Reading a recipe's own keys and inputs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::Serialize;
use serde_json::{Map, Value as Json};

use crate::config::{Keys, TaskConfig, Value};
use crate::error::Problem;
use crate::files::{digest, digest_of_file};
use crate::services::ids::Taxon;
use crate::table;
use crate::table::list::{self, Item};
use crate::text::joined;

/// Up to this size, a file counts the same with either line end.
const LARGEST_TEXT: u64 = 16 << 20;

/// A recipe's keys, and a record of what was made of them for the provenance.
pub struct RecipeReader<'a> {
    pub(super) keys: &'a mut Keys,
    pub(super) task: &'a TaskConfig,
    pub(super) inputs: BTreeMap<String, String>,
    pub(super) settings: Map<String, Json>,
}

impl RecipeReader<'_> {
    /// Records a value that the gold depends on.
    pub(super) fn keep<T: Serialize>(&mut self, key: &str, value: T) -> T {
        self.settings.insert(key.into(), serde_json::json!(value));
        value
    }

    /// The list in the file that `input` names, sorted.
    pub(super) fn input<T: Item>(&mut self) -> Option<Vec<T>> {
        self.keys.require("input", "\"data/ids.txt\"");
        let (dir, name) = (&self.task.dir, self.file_name("input")?);
        let items: BTreeSet<T> = list::read(&dir.join(&name))
            .map_err(|problems| self.keys.problems().add_all(problems))
            .ok()?;
        self.inputs
            .insert(name.clone(), digest(joined(&items, "\n") + "\n"));

        Some(items.into_iter().collect())
    }

    /// The file that `key` names, which counts by its bytes.
    pub(super) fn file(&mut self, key: &'static str) -> Option<PathBuf> {
        let name = self.file_name(key)?;
        let path = self.task.dir.join(&name);
        let unreadable = |error| {
            self.keys
                .problems()
                .add(Problem::in_file(&path, format!("cannot be read: {error}")))
        };
        self.inputs
            .insert(name, digest_of_file(&path).map_err(unreadable).ok()?);
        Some(path)
    }

    /// The task's folder `name`, which counts by the bytes of its files, if it has any.
    pub(super) fn folder(&mut self, name: &str) {
        let dir = self.task.dir.join(name);
        // What git ignores differs from clone to clone.
        let entries = ignore::WalkBuilder::new(&dir)
            .ignore(false)
            .git_global(false)
            .sort_by_file_name(Ord::cmp)
            .build()
            .flatten();
        let is_input = |path: &PathBuf| {
            path.is_file()
                && path
                    .components()
                    .all(|part| part.as_os_str() != "__pycache__")
        };
        let listing = entries
            .map(ignore::DirEntry::into_path)
            .filter(is_input)
            .map(|path| {
                let small = path.metadata()?.len() <= LARGEST_TEXT;
                let digest = if small {
                    table::digest_of(&std::fs::read(&path)?)
                } else {
                    digest_of_file(&path)?
                };
                Ok(format!(
                    "{}\t{digest}\n",
                    path.strip_prefix(&dir).unwrap_or(&path).display()
                ))
            });
        match listing.collect::<std::io::Result<String>>() {
            Ok(listing) => self
                .inputs
                .extend((!listing.is_empty()).then(|| (name.into(), digest(listing)))),
            Err(error) => self
                .keys
                .problems()
                .add(Problem::in_file(&dir, format!("cannot be read: {error}"))),
        }
    }

    fn file_name(&mut self, key: &'static str) -> Option<String> {
        let dir = &self.task.dir;
        let name = self.keys.get(key, |value| {
            let name = value.text()?;
            let path = dir.join(&name);
            if path.is_file() {
                Ok(name)
            } else {
                Err(format!(
                    "names {}, which is not a file; the path is relative to the task's folder",
                    path.display()
                ))
            }
        })?;
        Some(self.keep(key, name))
    }

    pub(super) fn taxon(&mut self) -> Taxon {
        let parse = |value: &Value| {
            value.whole(1..=u64::MAX).map_err(|_| {
                "must be an NCBI taxonomy id, such as 9606 for human or 10090 for mouse".into()
            })
        };
        let taxon = self.keys.get("taxon", parse).map_or(Taxon::HUMAN, Taxon);
        self.keep("taxon", taxon)
    }
}
