//! A task's gold folder: its tables and their provenance.

mod checksums;
pub mod history;
mod provenance;
mod state;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use fs_err as fs;

pub use self::checksums::{Checksums, RunRecord};
pub use self::provenance::{Approval, Change, Provenance, RecipeRecord};
pub use self::state::{Entry, State};
use crate::drift::Source;
use crate::error::Result;
use crate::files::{digest, folder};
use crate::git;
use crate::table::{Table, Tables, as_recorded, text_of};

pub const PROVENANCE: &str = "provenance.json";

/// The kind whose gold is a script's files, kept byte for byte.
pub const ORACLE: &str = "oracle";

/// Tells a kind's gold tables from other files in the folder, by their paths within it.
pub type IsTable = fn(&str) -> bool;

/// The files of a folder that are gold, beside those that its provenance lists.
pub enum Contents {
    Tables(IsTable),
    /// Those that a script is known to write.
    Outputs(BTreeSet<String>),
}

impl Contents {
    pub const LISTED: Self = Self::Tables(|_| false);

    pub fn has(&self, name: &str) -> bool {
        match self {
            Self::Tables(is_table) => is_table(name),
            Self::Outputs(names) => names.contains(name),
        }
    }
}

#[derive(Debug, Default)]
pub struct Gold {
    pub tables: Tables,
    /// Gold from before goldref has none.
    pub provenance: Option<Provenance>,
    /// Whether every file is as goldref wrote it.
    pub is_intact: bool,
}

impl Gold {
    pub fn new(tables: Tables, mut provenance: Provenance) -> Self {
        provenance.gold = tables
            .iter()
            .map(|(name, table)| (name.clone(), table.digest()))
            .collect();
        Self {
            tables,
            provenance: Some(provenance),
            is_intact: true,
        }
    }

    /// A missing folder reads as gold with no tables.
    pub fn read(dir: &Path, contents: &Contents) -> Result<Self> {
        Self::assemble(dir, folder::files(dir)?, contents, |path| {
            Ok(fs::read(path)?)
        })
    }

    /// The names that the provenance in `dir` lists, without a look at the files.
    pub fn listed_in(dir: &Path) -> Vec<String> {
        let path = dir.join(PROVENANCE);
        let made = fs::read(&path)
            .ok()
            .and_then(|bytes| Provenance::parse(&path, &bytes).ok());
        made.into_iter()
            .flat_map(|(made, _)| made.gold.into_keys())
            .collect()
    }

    /// The gold that a commit has in `dir`.
    pub fn at(
        repository: &git::Repository,
        commit: &str,
        dir: &Path,
        contents: &Contents,
    ) -> Result<Self> {
        let names = repository
            .files_at(commit, dir)?
            .into_iter()
            .map(|(name, _)| name)
            .collect();
        Self::assemble(dir, names, contents, |path| {
            repository.read_at(commit, path)
        })
    }

    fn assemble(
        dir: &Path,
        names: Vec<String>,
        contents: &Contents,
        read: impl Fn(&Path) -> Result<Vec<u8>>,
    ) -> Result<Self> {
        let path = dir.join(PROVENANCE);
        let (provenance, is_sealed) = names
            .iter()
            .any(|name| name == PROVENANCE)
            .then(|| Provenance::parse(&path, &read(&path)?))
            .transpose()?
            .unzip();
        let listed = provenance.as_ref().map(|provenance| &provenance.gold);
        let (mut tables, mut digests) = (Tables::new(), BTreeMap::new());
        let is_verbatim = provenance
            .as_ref()
            .map_or(matches!(contents, Contents::Outputs(_)), |made| {
                made.recipe.kind == ORACLE
            });
        for name in names.into_iter().filter(|name| {
            contents.has(name) || listed.is_some_and(|listed| listed.contains_key(name))
        }) {
            let path = dir.join(&name);
            let bytes = read(&path)?;
            let (digest, table) = if is_verbatim {
                let file = Table::verbatim(
                    &name,
                    as_recorded(bytes, listed.and_then(|listed| listed.get(&name))),
                );
                (file.digest(), file)
            } else {
                let text = text_of(&bytes);
                (
                    digest(&*text),
                    Table::parse(&text)
                        .map_err(|ragged| provenance::FILE.damaged(&path, ragged))?,
                )
            };
            digests.insert(name.clone(), digest);
            tables.insert(name, table);
        }
        Ok(Self {
            is_intact: is_sealed == Some(true) && listed == Some(&digests),
            tables,
            provenance,
        })
    }

    /// `None` if there is no gold. Gold with no provenance is taken to be real.
    pub fn source(&self) -> Option<Source> {
        match &self.provenance {
            Some(provenance) => Some(provenance.source),
            None => (!self.tables.is_empty()).then_some(Source::Live),
        }
    }

    /// The runs that need no download, by this gold and by a candidate that waits to replace it. An
    /// edited provenance could vouch for reads that nobody saw, so only whole gold knows any.
    pub fn known_runs(&self, waiting: Option<&Self>) -> Vec<Checksums> {
        let whole = [self]
            .into_iter()
            .chain(waiting)
            .filter(|gold| gold.is_intact);
        whole
            .filter_map(|gold| Some(gold.provenance.as_ref()?.checksums.clone()))
            .collect()
    }

    /// One digest for all the tables.
    pub fn digest(&self) -> String {
        digest_of_tables(
            &self
                .tables
                .iter()
                .map(|(name, table)| (name.clone(), table.digest()))
                .collect(),
        )
    }

    pub fn file_names(&self) -> impl Iterator<Item = &str> {
        self.tables.keys().map(String::as_str).chain([PROVENANCE])
    }

    /// Puts this gold in the place of `old`, all at once. Other files in the folder stay.
    pub fn replace(&self, dir: &Path, old: &Gold) -> Result<()> {
        Ok(folder::replace(dir, &self.files()?, |name| {
            old.file_names().all(|ours| ours != name)
        })?)
    }

    pub fn files(&self) -> Result<BTreeMap<String, Vec<u8>>> {
        let mut files: BTreeMap<_, _> = self
            .tables
            .iter()
            .map(|(name, table)| (name.clone(), table.bytes()))
            .collect();
        if let Some(provenance) = &self.provenance {
            files.insert(PROVENANCE.into(), provenance.render()?);
        }
        Ok(files)
    }
}

fn digest_of_tables(digests: &BTreeMap<String, String>) -> String {
    digest(
        digests
            .iter()
            .map(|(name, digest)| format!("{name}\t{digest}\n"))
            .collect::<String>(),
    )
}

/// To the second.
pub fn now() -> jiff::Timestamp {
    let now = jiff::Timestamp::now();
    jiff::Timestamp::from_second(now.as_second()).unwrap_or(now)
}
