//! Recorded scores: a file with one JSON object a line.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use fs_err as fs;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::reference::Reference;
use super::{Grade, Mode};
use crate::drift::{Source, Verdict};
use crate::error::{Problem, Result};

const FORMAT: u64 = 1;
const MOST_PROBLEMS: usize = 20;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Record {
    format: u64,
    at: Timestamp,
    pub model: String,
    pub task: String,
    pub score: f64,
    pub passed: bool,
    components: BTreeMap<String, f64>,
    pub mode: Mode,
    /// Ties the score to its cycles, also where it was made without git.
    pub gold_digest: String,
    gold_commit: Option<String>,
    /// Null if there was no repository to ask.
    pub gold_committed: Option<bool>,
    pub gold_source: Source,
    pub last_refresh: Option<Verdict>,
}

impl Record {
    pub(super) fn new(model: &str, grade: &Grade, reference: &Reference) -> Self {
        Self {
            format: FORMAT,
            at: crate::gold::now(),
            model: model.trim().into(),
            task: grade.task.clone(),
            score: grade.score,
            passed: grade.passed,
            components: grade.components.clone(),
            mode: grade.mode,
            gold_digest: grade.gold_digest.clone(),
            gold_commit: grade.gold_commit.clone(),
            gold_committed: reference.is_committed,
            gold_source: grade.gold_source,
            last_refresh: reference.last_refresh,
        }
    }
}

/// Under a lock, since appending alone is not atomic on network file systems.
pub(super) fn append(path: &Path, record: &Record) -> Result<()> {
    path.parent().map(fs::create_dir_all).transpose()?;
    let mut file = fs::OpenOptions::new()
        .read(true)
        .append(true)
        .create(true)
        .open(path)?;
    file.file().lock()?;
    let (mut last, length) = (*b"\n", file.metadata()?.len());
    file.file().read_at(&mut last, length.saturating_sub(1))?;
    // A line that an editor or a crash left open must not swallow this one.
    let start = if last == *b"\n" { "" } else { "\n" };
    let line = format!(
        "{start}{}\n",
        serde_json::to_string(record).map_err(std::io::Error::from)?
    );
    // Half a line, left by a full disk, would make the leaderboard refuse the file.
    file.write_all(line.as_bytes())
        .inspect_err(|_| _ = file.set_len(length))?;
    Ok(file.sync_data()?)
}

pub(super) fn read(path: &Path) -> Result<Vec<Record>, Vec<Problem>> {
    let unreadable = |error| {
        vec![Problem::in_file(
            path,
            format!("cannot be read: {error}; give a file that `goldref grade --record` wrote"),
        )]
    };
    let (mut records, mut problems) = (Vec::new(), Vec::new());
    for (number, line) in
        (1..).zip(BufReader::new(std::fs::File::open(path).map_err(unreadable)?).lines())
    {
        let line = line.map_err(unreadable)?;
        match line.trim_start_matches('\u{feff}').trim() {
            "" => {}
            line => records.extend(
                parse(line).map_err(|message| problems.push(Problem::at(path, number, message))),
            ),
        }
        if problems.len() >= MOST_PROBLEMS {
            break;
        }
    }
    if problems.is_empty() {
        Ok(records)
    } else {
        Err(problems)
    }
}

fn parse(line: &str) -> Result<Record, String> {
    let malformed = |cause: String| format!("is not a recorded score ({cause}); remove the line");
    let json: serde_json::Value =
        serde_json::from_str(line).map_err(|error| malformed(error.to_string()))?;
    if json["format"]
        .as_u64()
        .is_some_and(|format| format > FORMAT)
    {
        return Err("was recorded by a newer goldref; upgrade goldref".into());
    }
    let record = Record::deserialize(json).map_err(|error| malformed(error.to_string()))?;
    if (0.0..=1.0).contains(&record.score) {
        Ok(record)
    } else {
        Err(malformed("its score is not from 0 to 1".into()))
    }
}
