//! A benchmark's gold folders in its git history.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::KINDS;
use crate::config::Config;
use crate::error::Result;
use crate::git::Repository;
use crate::gold::PROVENANCE;
use crate::gold::history::{self, Cycle};

pub struct GoldHistory {
    pub repository: Repository,
    /// By task.
    pub dirs: BTreeMap<String, PathBuf>,
}

impl GoldHistory {
    /// Of the tasks that there are now, and of `others` that may be gone. `None` outside a repository.
    pub fn of<'a>(config: &Config, others: impl Iterator<Item = &'a str>) -> Result<Option<Self>> {
        let names = config
            .task_names()
            .unwrap_or_default()
            .into_iter()
            .chain(others.map(Into::into));
        let dirs: BTreeMap<String, PathBuf> = names
            .map(|name| (name.clone(), config.gold_dir(&name)))
            .collect();
        let files: Vec<PathBuf> = dirs
            .values()
            .flat_map(|dir| [dir.join(PROVENANCE), dir.join("any.tsv")])
            .collect();
        Ok(Repository::find(&config.root, &files)?.map(|repository| Self { repository, dirs }))
    }

    pub fn cycles(&self) -> Result<Vec<Cycle>> {
        history::cycles(&self.repository, &self.dirs, is_any_table)
    }
}

/// A task may have been of another kind before.
pub fn is_any_table(name: &str) -> bool {
    KINDS.iter().any(|kind| (kind.is_table)(name))
}
