//! The cycles of a benchmark, read from git. A commit that changes a gold table starts one.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use super::git::{Commit, Repository};
use super::{IsTable, digest_of_tables, text_of};
use crate::error::Result;
use crate::files::digest;

pub struct Cycle {
    pub commit: Commit,
    /// The digest of each task's gold from this commit on.
    pub gold: BTreeMap<String, String>,
}

/// The cycles that lead to HEAD, oldest first. A merge counts as one commit. `dirs` are the gold folders by task.
pub fn cycles(repository: &Repository, dirs: &BTreeMap<String, PathBuf>, is_table: IsTable) -> Result<Vec<Cycle>> {
    let mut cycles: Vec<Cycle> = Vec::new();
    let mut digests: HashMap<String, String> = HashMap::new();
    for commit in repository.commits(dirs.values())? {
        let mut gold = BTreeMap::new();
        for (task, dir) in dirs {
            let mut tables = BTreeMap::new();
            for (name, blob) in repository.files_at(&commit.id, dir)?.into_iter().filter(|(name, _)| is_table(name)) {
                if !digests.contains_key(&blob) {
                    digests.insert(blob.clone(), digest(text_of(&repository.read_at(&commit.id, &dir.join(&name))?)));
                }
                tables.insert(name, digests[&blob].clone());
            }
            gold.extend((!tables.is_empty()).then(|| (task.clone(), digest_of_tables(&tables))));
        }
        if cycles.last().map_or(!gold.is_empty(), |last| last.gold != gold) {
            cycles.push(Cycle { commit, gold });
        }
    }
    Ok(cycles)
}
