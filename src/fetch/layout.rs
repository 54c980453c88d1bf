//! Which of a run's files holds what. Only the suffix tells: not the order, and not the declared layout.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::reads::Summary;
use crate::services::ids::RunId;
use crate::text::regex;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Layout {
    Single,
    Paired,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Single,
    /// The first, second or a further biological read of each spot.
    Mate(u8),
    /// Spots of a paired run that have one read only.
    Orphans,
}

impl Role {
    /// The role of each file, or why the names make no run.
    pub(super) fn of_all<'a>(names: impl Iterator<Item = &'a str>) -> Result<Vec<Self>, String> {
        let names: Vec<&str> = names.collect();
        let role = |name: &str| match regex!(r"^[^_]*(?:_(\d\d?))?\.f(?:ast)?q(?:\.gz)?$")
            .captures(name)?
            .get(1)
        {
            Some(number) => number.as_str().parse().ok().map(Self::Mate),
            None => Some(Self::Orphans),
        };
        if matches!(names[..], [name] if !matches!(role(name), Some(Self::Mate(2..)))) {
            return Ok(vec![Self::Single]);
        }
        let roles: Vec<Self> = names.iter().filter_map(|name| role(name)).collect();
        let distinct: std::collections::BTreeSet<_> = roles.iter().collect();
        if distinct.len() == names.len()
            && [Self::Mate(1), Self::Mate(2)]
                .iter()
                .all(|mate| distinct.contains(mate))
        {
            return Ok(roles);
        }
        Err(format!(
            "its files are neither single reads nor a pair: {}",
            crate::text::some_of(names)
        ))
    }

    pub(super) fn is_fingerprinted(self) -> bool {
        matches!(self, Self::Single | Self::Mate(1 | 2))
    }

    /// In the delivered folder.
    pub(super) fn path(self, run: &RunId) -> String {
        match self {
            Self::Single => format!("reads/{run}.fastq.gz"),
            Self::Mate(number) => format!("reads/{run}_{number}.fastq.gz"),
            Self::Orphans => format!("reads/{run}_orphans.fastq.gz"),
        }
    }
}

/// One file of a run, read to its end.
#[derive(Debug)]
pub(super) struct ReadFile {
    pub role: Role,
    pub summary: Summary,
    /// Where it lies, under a name that is not yet its own, if it was kept.
    pub path: Option<std::path::PathBuf>,
}

/// The files of a run whose mates are in step.
#[derive(Debug)]
pub struct ReadSet(Vec<ReadFile>);

impl ReadSet {
    pub(super) fn new(mut files: Vec<ReadFile>) -> Result<Self, String> {
        files.sort_by_key(|file| file.role);
        let mate = |number| {
            files
                .iter()
                .find(|file| file.role == Role::Mate(number))
                .map(|file| file.summary)
        };
        match (mate(1), mate(2)) {
            (Some(first), Some(second)) if first.records != second.records => Err(format!(
                "the mates are out of step: one file has {} reads and the other {}",
                first.records, second.records
            )),
            (Some(first), Some(second)) if first.names != second.names => {
                Err("the mates are out of step: the two files do not name the same reads in the same order".into())
            }
            _ if files.iter().all(|file| file.summary.records == 0) => Err("there is no read in its files".into()),
            _ => Ok(Self(files)),
        }
    }

    pub(super) fn files(&self) -> &[ReadFile] {
        &self.0
    }

    pub(super) fn layout(&self) -> Layout {
        if self.0.len() == 1 {
            Layout::Single
        } else {
            Layout::Paired
        }
    }

    /// The files of the wanted roles together.
    pub(super) fn total(&self, is_wanted: impl Fn(Role) -> bool) -> Summary {
        self.0
            .iter()
            .filter(|file| is_wanted(file.role))
            .map(|file| file.summary)
            .fold(Summary::default(), Summary::and)
    }

    pub(super) fn spots(&self) -> u64 {
        self.total(|role| matches!(role, Role::Single | Role::Mate(1) | Role::Orphans))
            .records
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Single => "SINGLE",
            Self::Paired => "PAIRED",
        })
    }
}
