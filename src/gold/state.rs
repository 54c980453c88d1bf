//! `.goldref/`: what stays on this machine and out of git.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use fs_err as fs;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Contents, Gold, now};
use crate::drift::Verdict;
use crate::error::{Error, Result};
use crate::files::Versioned;
use crate::files::folder::{self, Files};
use crate::files::{if_present, pretty_json, try_lock, write_atomically};

const FORMAT: u64 = 1;
const FILE: Versioned = Versioned {
    format: FORMAT,
    remedy: "delete it and refresh again",
};
/// Each has a folder for a task, with an [`Entry`] and perhaps a gold.
const PENDING: &str = "pending";
const LAST: &str = "last";
const ENTRY: &str = "entry.json";

pub struct State {
    dir: PathBuf,
}

/// How a refresh of one task ended.
#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    format: u64,
    pub at: Timestamp,
    pub verdict: Verdict,
    pub reasons: Vec<String>,
    /// The digest of the task's gold at that end.
    pub gold: String,
}

/// What a person has had to do with a task's candidates, by their digests.
#[derive(Default, Serialize, Deserialize)]
pub struct ReviewState {
    format: u64,
    /// The one that `review` showed last, for as long as the task has been held.
    pub shown: Option<String>,
    pub rejected: BTreeMap<String, Timestamp>,
}

impl Entry {
    pub fn new(verdict: Verdict, reasons: &[String], gold: &Gold) -> Self {
        Self {
            format: FORMAT,
            at: now(),
            verdict,
            reasons: reasons.into(),
            gold: gold.digest(),
        }
    }
}

impl State {
    pub fn of(root: &Path) -> Self {
        Self {
            dir: root.join(".goldref"),
        }
    }

    /// Keeps other goldref processes from changing this benchmark while the result lives.
    pub fn lock(&self) -> Result<std::fs::File> {
        let ignore = self.dir.join(".gitignore");
        if !ignore.exists() {
            write_atomically(&ignore, b"*\n")?;
        }
        try_lock(&self.dir.join("lock"))?.ok_or_else(|| {
            Error::failed("another goldref is at work in this benchmark; wait for it to end")
        })
    }

    /// `fixtures` has the bytes of the candidate's fixtures by path, if it has any.
    pub fn hold(&self, task: &str, entry: &Entry, candidate: &Gold, fixtures: Files) -> Result<()> {
        self.store(PENDING, task, entry, Some(candidate), fixtures)
    }

    pub fn waiting_gold(&self, task: &str) -> PathBuf {
        self.dir.join(PENDING).join(task).join("gold")
    }

    pub fn waiting_fixtures(&self, task: &str) -> PathBuf {
        self.dir.join(PENDING).join(task).join("fixtures")
    }

    /// Why the task is held, if it is.
    pub fn pending(&self, task: &str) -> Result<Option<Entry>> {
        FILE.read(&self.dir.join(PENDING).join(task).join(ENTRY))
    }

    /// The gold that awaits review, if there is one and it is whole.
    pub fn candidate(&self, task: &str) -> Option<Gold> {
        Gold::read(&self.waiting_gold(task), &Contents::LISTED)
            .ok()
            .filter(|gold| gold.is_intact)
    }

    /// Clears away what an interrupted run left of a task's entries.
    pub fn recover(&self, task: &str) -> Result<()> {
        [PENDING, LAST]
            .into_iter()
            .try_for_each(|shelf| folder::recover(&self.dir.join(shelf).join(task)))?;
        if self.dir.join(PENDING).join(task).join(ENTRY).exists() {
            Ok(())
        } else {
            self.discard(task)
        }
    }

    pub fn discard(&self, task: &str) -> Result<()> {
        let dir = self.dir.join(PENDING).join(task);
        // The entry goes first: without it, what a crash leaves is no candidate.
        if if_present(fs::remove_file(dir.join(ENTRY)))?.is_some() {
            self.attend(task, |attention| attention.shown = None)?;
        }
        Ok(if_present(fs::remove_dir_all(dir)).map(drop)?)
    }

    /// `before` is the gold that the refresh replaced, if it did.
    pub fn remember(&self, task: &str, entry: &Entry, before: Option<&Gold>) -> Result<()> {
        self.store(LAST, task, entry, before, Files::new())
    }

    pub fn last(&self, task: &str) -> Result<Option<Entry>> {
        FILE.read(&self.dir.join(LAST).join(task).join(ENTRY))
    }

    pub fn replaced(&self, task: &str, contents: &Contents) -> Result<Gold> {
        Gold::read(&self.dir.join(LAST).join(task).join("gold"), contents)
    }

    /// The verdict of the task's last refresh. A task stays held for as long as its candidate waits.
    pub fn standing(&self, task: &str) -> Option<Verdict> {
        match self.last(task).ok().flatten().map(|last| last.verdict) {
            verdict
                if verdict != Some(Verdict::Failed)
                    && self.pending(task).is_ok_and(|held| held.is_some()) =>
            {
                Some(Verdict::Review)
            }
            verdict => verdict,
        }
    }

    fn attention_path(&self, task: &str) -> PathBuf {
        self.dir.join("attention").join(format!("{task}.json"))
    }

    pub fn attention(&self, task: &str) -> Result<ReviewState> {
        Ok(FILE.read(&self.attention_path(task))?.unwrap_or_default())
    }

    pub fn attend(&self, task: &str, change: impl FnOnce(&mut ReviewState)) -> Result<()> {
        let mut attention = ReviewState {
            format: FORMAT,
            ..self.attention(task)?
        };
        change(&mut attention);
        Ok(write_atomically(
            &self.attention_path(task),
            &pretty_json(&attention)?,
        )?)
    }

    fn store(
        &self,
        shelf: &str,
        task: &str,
        entry: &Entry,
        gold: Option<&Gold>,
        fixtures: Files,
    ) -> Result<()> {
        let within = |folder: &'static str, files: Files| {
            files
                .into_iter()
                .map(move |(name, bytes)| (format!("{folder}/{name}"), bytes))
        };
        let files = within(
            "gold",
            gold.map(Gold::files).transpose()?.unwrap_or_default(),
        )
        .chain(within("fixtures", fixtures));
        let files = files.chain([(ENTRY.into(), pretty_json(entry)?)]).collect();
        Ok(folder::replace(
            &self.dir.join(shelf).join(task),
            &files,
            |_| false,
        )?)
    }
}
