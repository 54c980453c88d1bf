//! The cycles of a benchmark, read from git. A commit that changes a gold table starts one.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use super::{PROVENANCE, Provenance, digest_of_tables};
use crate::error::Result;
use crate::git::{Commit, Repository};
use crate::table::digest_of;

pub struct Cycle {
    pub commit: Commit,
    /// The digest of each task's gold from this commit on.
    pub gold: BTreeMap<String, String>,
}

/// The cycles that lead to HEAD, oldest first. A merge counts as one commit. `dirs` are the gold folders by task.
pub fn cycles(
    repository: &Repository,
    dirs: &BTreeMap<String, PathBuf>,
    is_table: impl Fn(&str) -> bool,
) -> Result<Vec<Cycle>> {
    let mut cycles: Vec<Cycle> = Vec::new();
    let mut digests: HashMap<String, String> = HashMap::new();
    for commit in repository.commits(dirs.values())? {
        let mut gold = BTreeMap::new();
        for (task, dir) in dirs {
            let mut tables = BTreeMap::new();
            let files = repository.files_at(&commit.id, dir)?;
            // A user's file beside the gold may bear the name of another kind's table.
            let path = dir.join(PROVENANCE);
            let listed = repository
                .read_at(&commit.id, &path)
                .and_then(|bytes| Provenance::parse(&path, &bytes))
                .ok()
                .map(|(made, _)| made.gold);
            for (name, blob) in files.into_iter().filter(|(name, _)| {
                listed
                    .as_ref()
                    .map_or_else(|| is_table(name), |listed| listed.contains_key(name))
            }) {
                if !digests.contains_key(&blob) {
                    digests.insert(
                        blob.clone(),
                        digest_of(&repository.read_at(&commit.id, &dir.join(&name))?),
                    );
                }
                tables.insert(name, digests[&blob].clone());
            }
            gold.extend((!tables.is_empty()).then(|| (task.clone(), digest_of_tables(&tables))));
        }
        if cycles
            .last()
            .map_or(!gold.is_empty(), |last| last.gold != gold)
        {
            cycles.push(Cycle { commit, gold });
        }
    }
    Ok(cycles)
}
