//! `.goldref/`: what stays on this machine and out of git.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use fs_err as fs;
use serde::{Deserialize, Serialize};

use super::{Gold, IsTable, folder};
use crate::drift::Verdict;
use crate::error::{Error, Result};
use crate::files::{if_present, pretty_json, try_lock, write_atomically};

const FORMAT: u64 = 1;

pub struct State {
    dir: PathBuf,
}

/// `review.json`, beside a candidate.
#[derive(Serialize)]
struct Held<'a> {
    format: u64,
    reasons: &'a [String],
    /// Digests of the tables that the candidate was compared with.
    against: BTreeMap<&'a str, String>,
}

/// How a task's last refresh ended.
#[derive(Serialize, Deserialize)]
pub struct Last {
    format: u64,
    pub at: jiff::Timestamp,
    pub verdict: Verdict,
    pub reasons: Vec<String>,
}

impl State {
    pub fn of(root: &Path) -> Self {
        Self { dir: root.join(".goldref") }
    }

    /// Keeps other goldref processes from changing this benchmark while the result lives.
    pub fn lock(&self) -> Result<std::fs::File> {
        let ignore = self.dir.join(".gitignore");
        if !ignore.exists() {
            write_atomically(&ignore, b"*\n")?;
        }
        try_lock(&self.dir.join("lock"))?
            .ok_or_else(|| Error::failed("another goldref is at work in this benchmark; wait for it to end"))
    }

    fn pending_dir(&self, task: &str) -> PathBuf {
        self.dir.join("pending").join(task)
    }

    pub fn candidate_dir(&self, task: &str) -> PathBuf {
        self.pending_dir(task).join("gold")
    }

    /// The gold that awaits review, if there is one and it is whole.
    pub fn candidate(&self, task: &str, is_table: IsTable) -> Option<Gold> {
        Gold::read(&self.candidate_dir(task), is_table).ok().filter(|gold| gold.is_intact)
    }

    pub fn hold(&self, task: &str, candidate: &Gold, old: &Gold, reasons: &[String]) -> Result<()> {
        let against =
            old.tables.iter().map(|(name, table)| (name.as_str(), crate::files::digest(table.render()))).collect();
        let mut files: BTreeMap<_, _> =
            candidate.files()?.into_iter().map(|(name, bytes)| (format!("gold/{name}"), bytes)).collect();
        files.insert("review.json".into(), pretty_json(&Held { format: FORMAT, reasons, against })?);
        Ok(folder::replace(&self.pending_dir(task), &files, |_| false)?)
    }

    fn last_path(&self, task: &str) -> PathBuf {
        self.dir.join("last").join(format!("{task}.json"))
    }

    pub fn remember(&self, task: &str, verdict: Verdict, reasons: &[String]) -> Result<()> {
        let last = Last { format: FORMAT, at: super::now(), verdict, reasons: reasons.into() };
        Ok(write_atomically(&self.last_path(task), &pretty_json(&last)?)?)
    }

    pub fn last(&self, task: &str) -> Option<Last> {
        serde_json::from_value(super::read_versioned(&self.last_path(task), FORMAT).ok()??).ok()
    }

    /// The verdict of the task's last refresh. A task stays held for as long as its candidate waits.
    pub fn standing(&self, task: &str) -> Option<Verdict> {
        match self.last(task).map(|last| last.verdict) {
            verdict if verdict != Some(Verdict::Failed) && self.candidate_dir(task).exists() => Some(Verdict::Review),
            verdict => verdict,
        }
    }

    pub fn discard(&self, task: &str) -> Result<()> {
        Ok(if_present(fs::remove_dir_all(self.pending_dir(task))).map(drop)?)
    }
}
