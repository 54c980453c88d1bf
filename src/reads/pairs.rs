//! Two FASTQ files read in step, in batches that several threads can take by turns.

use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use super::fastq::{Batch, Reader, Record};
use super::gzip;
use crate::error::Problem;
use crate::text::excerpt;

/// Of the forward file's text. Each batch becomes one gzip member, which gains little from being larger.
const BATCH_BYTES: usize = 768 << 10;

type Source = Reader<Box<dyn Read + Send>>;

pub struct Pairs {
    paths: [PathBuf; 2],
    /// With the number of batches taken so far.
    forward: Mutex<(Source, usize)>,
    reverse: Mutex<Source>,
    position: Arc<AtomicU64>,
    size: u64,
}

#[derive(Default)]
pub struct PairBatch {
    /// Its place among the batches, from 0.
    pub index: usize,
    mates: [Batch; 2],
}

impl PairBatch {
    pub fn pairs(&self) -> impl Iterator<Item = [Record<'_>; 2]> {
        self.mates[0]
            .records()
            .zip(self.mates[1].records())
            .map(<[Record<'_>; 2]>::from)
    }
}

impl Pairs {
    pub fn open(paths: [&Path; 2]) -> Result<Self, Problem> {
        let position = Arc::new(AtomicU64::new(0));
        let open = |path: &Path| {
            let text = std::fs::File::open(path).and_then(|file| {
                gzip::inflated(BufReader::with_capacity(
                    128 << 10,
                    Counted(file, position.clone()),
                ))
            });
            text.map(Reader::new).map_err(|error| {
                Problem::in_file(path, format!("cannot be read: {error}; check the path"))
            })
        };
        let (forward, reverse) = (
            Mutex::new((open(paths[0])?, 0)),
            Mutex::new(open(paths[1])?),
        );
        let size = paths
            .iter()
            .filter_map(|path| path.metadata().ok())
            .map(|metadata| metadata.len())
            .sum();
        Ok(Self {
            paths: paths.map(Into::into),
            forward,
            reverse,
            position,
            size,
        })
    }

    /// The bytes of the two files that have been read, and their size.
    pub fn progress(&self) -> (u64, u64) {
        (self.position.load(Ordering::Relaxed), self.size)
    }

    /// Fills `batch` with the next pairs, and tells whether there were any. One thread can inflate
    /// the forward file while another is still at the reverse.
    pub fn next(&self, batch: &mut PairBatch) -> Result<bool, Problem> {
        let bad = |mate: usize, fault: String| Problem::in_file(&self.paths[mate], fault);
        let broken = |mate| {
            move |fault| {
                bad(
                    mate,
                    format!("{fault}; check that it is a whole FASTQ file"),
                )
            }
        };
        let mut forward = self.forward.lock().unwrap_or_else(PoisonError::into_inner);
        batch.index = forward.1;
        forward.1 += 1;
        let count = forward
            .0
            .read(&mut batch.mates[0], usize::MAX, BATCH_BYTES)
            .map_err(broken(0))?;
        let mut reverse = self.reverse.lock().unwrap_or_else(PoisonError::into_inner);
        drop(forward);
        let before = reverse.records();
        let mates = reverse
            .read(&mut batch.mates[1], count.max(1), usize::MAX)
            .map_err(broken(1))?;
        drop(reverse);

        if let Some((offset, [one, other])) = (1..)
            .zip(batch.pairs())
            .find(|(_, [one, other])| one.pair_id() != other.pair_id())
        {
            let [one, other] =
                [one, other].map(|mate| excerpt(&String::from_utf8_lossy(mate.pair_id()), 80));
            return Err(bad(
                1,
                format!(
                    "record {} is `{other}`, and its mate in {} is `{one}`; the files must list the same reads in the same order",
                    before + offset,
                    self.paths[0].display()
                ),
            ));
        }
        if mates != count {
            let (short, records) = (usize::from(mates < count), before + mates.min(count) as u64);
            return Err(bad(
                short,
                format!(
                    "ends after record {records}, and {} goes on; the files must have the same number of records",
                    self.paths[1 - short].display()
                ),
            ));
        }
        Ok(count > 0)
    }

    pub fn for_each(&self, mut visit: impl FnMut([Record<'_>; 2])) -> Result<(), Problem> {
        let mut batch = PairBatch::default();
        while self.next(&mut batch)? {
            batch.pairs().for_each(&mut visit);
        }
        Ok(())
    }
}

struct Counted(std::fs::File, Arc<AtomicU64>);

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.0
            .read(buffer)
            .inspect(|count| _ = self.1.fetch_add(*count as u64, Ordering::Relaxed))
    }
}
