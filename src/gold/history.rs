//! The cycles of a benchmark, read from git. A commit that changes a file of the gold starts one.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use super::files::combined_digest;
use super::{Layout, Provenance, digest_of_content};
use crate::error::Result;
use crate::git::{Commit, Repository};

pub struct Cycle {
    pub commit: Commit,
    /// The digest of each task's gold from this commit on.
    pub gold: BTreeMap<String, String>,
}

/// The cycles that lead to HEAD, oldest first. A merge counts as one commit. `dirs` are the gold folders by task.
pub fn cycles(
    repository: &Repository,
    dirs: &BTreeMap<String, PathBuf>,
    layout: &impl Layout,
) -> Result<Vec<Cycle>> {
    let mut cycles: Vec<Cycle> = Vec::new();
    let mut digests_by_blob = HashMap::new();
    for commit in repository.commits(dirs.values())? {
        let mut gold = BTreeMap::new();
        for (task, dir) in dirs {
            let digests = digests_at(repository, &commit.id, dir, layout, &mut digests_by_blob)?;
            if !digests.is_empty() {
                gold.insert(task.clone(), combined_digest(&digests));
            }
        }
        let has_changed = match cycles.last() {
            Some(last) => last.gold != gold,
            None => !gold.is_empty(),
        };
        if has_changed {
            cycles.push(Cycle { commit, gold });
        }
    }
    Ok(cycles)
}

/// The digest of each file of the gold that `commit` has in `dir`.
fn digests_at(
    repository: &Repository,
    commit: &str,
    dir: &Path,
    layout: &impl Layout,
    digests_by_blob: &mut HashMap<String, String>,
) -> Result<BTreeMap<String, String>> {
    let provenance = Provenance::at(repository, commit, dir);
    let mut digests = BTreeMap::new();
    for (name, blob) in repository.files_at(commit, dir)? {
        // A user's file beside the gold may bear the name of another kind's table.
        let is_gold = match &provenance {
            Some(provenance) => provenance.gold.contains_key(&name),
            None => layout.is_gold(&name),
        };
        if !is_gold {
            continue;
        }
        if !digests_by_blob.contains_key(&blob) {
            let bytes = repository.read_at(commit, &dir.join(&name))?;
            digests_by_blob.insert(blob.clone(), digest_of_content(&bytes));
        }
        digests.insert(name, digests_by_blob[&blob].clone());
    }
    Ok(digests)
}
