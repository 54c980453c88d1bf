//! Finding many files of one folder in a commit.
//!
//! libgit2 keeps no tree of more than 4 kB, so it would parse a large folder again for each file in it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use git2::{Error, Oid, Repository, Tree};

#[derive(Default)]
pub(super) struct LastFolder(RefCell<Option<Listing>>);

struct Listing {
    folder: Oid,
    ids_by_name: HashMap<Vec<u8>, Oid>,
}

impl LastFolder {
    /// The id of the file at `path` under `top`.
    pub fn id_of(
        &self,
        repository: &Repository,
        top: &Tree<'_>,
        path: &Path,
    ) -> Result<Oid, Error> {
        match self.listed_id(repository, top, path) {
            Some(id) => Ok(id),
            // A file at the top, or a missing one, for which libgit2 has the message.
            None => Ok(top.get_path(path)?.id()),
        }
    }

    fn listed_id(&self, repository: &Repository, top: &Tree<'_>, path: &Path) -> Option<Oid> {
        let folder = top.get_path(path.parent()?).ok()?.id();
        let mut last = self.0.borrow_mut();
        if last.as_ref().is_none_or(|last| last.folder != folder) {
            let tree = repository.find_tree(folder).ok()?;
            let entries = tree
                .iter()
                .map(|entry| (entry.name_bytes().to_vec(), entry.id()));
            *last = Some(Listing {
                folder,
                ids_by_name: entries.collect(),
            });
        }
        let name = path.file_name()?.as_bytes();
        last.as_ref()?.ids_by_name.get(name).copied()
    }
}
