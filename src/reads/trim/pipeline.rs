//! Trimming on several threads. Each takes a batch from reading to compressed bytes, so the threads
//! stay equally busy whichever step is the slowest, and the batches are written in input order.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::lanes::widest;
use super::rules::{Thresholds, Trimmer};
use super::tally::{Counters, Curves, Tally};
use crate::error::{Error, Result};
use crate::progress::{Event, Progress};
use crate::reads::gzip::Compressor;
use crate::reads::pairs::{PairBatch, Pairs};

pub(super) struct Pipeline<'a> {
    pub pairs: &'a Pairs,
    pub thresholds: Thresholds,
    pub threads: usize,
    /// For each output, its gzip level; `None` for plain text.
    pub levels: [Option<u8>; 2],
    pub wants_curves: bool,
    pub progress: &'a Progress,
}

struct Shared<'a> {
    outputs: [&'a mut (dyn Write + Send); 2],
    next: usize,
    /// Batches that were finished before their turn.
    early: BTreeMap<usize, [Vec<u8>; 2]>,
    /// With its batch, so that the first in the input is the one reported.
    failure: Option<(usize, Error)>,
    tally: Tally,
}

struct Worker {
    trimmer: Trimmer,
    counters: Counters,
    curves: Option<Curves>,
    texts: [Vec<u8>; 2],
    compressors: [Option<Compressor>; 2],
}

impl Pipeline<'_> {
    pub(super) fn run(&self, outputs: [&mut (dyn Write + Send); 2]) -> Result<Tally> {
        let [forward, reverse] = outputs;
        let shared = Mutex::new(Shared {
            outputs: [forward, reverse],
            next: 0,
            early: BTreeMap::new(),
            failure: None,
            tally: Tally::default(),
        });
        let moved_on = Condvar::new();
        std::thread::scope(|scope| {
            for _ in 1..self.threads {
                // With fewer threads than asked for, the result is the same.
                let _ = std::thread::Builder::new()
                    .spawn_scoped(scope, || self.work(&shared, &moved_on));
            }
            self.work(&shared, &moved_on);
        });
        let Shared { failure, tally, .. } =
            shared.into_inner().unwrap_or_else(PoisonError::into_inner);
        failure.map_or(Ok(tally), |(_, error)| Err(error))
    }

    fn work(&self, shared: &Mutex<Shared<'_>>, moved_on: &Condvar) {
        let (mut worker, mut batch) = (Worker::new(self), PairBatch::default());
        let mut state = loop {
            let outcome = self
                .pairs
                .next(&mut batch)
                .map_err(Error::from)
                .and_then(|has_pairs| {
                    // Even an input without pairs gives one gzip member, since no bytes at all are no gzip file.
                    (has_pairs || batch.index == 0)
                        .then(|| worker.process(&batch))
                        .transpose()
                });
            let mut state = shared.lock().unwrap_or_else(PoisonError::into_inner);
            let goes_on = state.take(&batch, outcome);
            moved_on.notify_all();
            if !goes_on {
                break state;
            }
            let (position, size) = self.pairs.progress();
            self.progress.emit(Event::Measured(position, size));
            // Memory stays bounded if the thread that has the next batch falls behind.
            let state: MutexGuard<'_, _> = moved_on
                .wait_while(state, |state| {
                    state.early.len() > 2 * self.threads && state.failure.is_none()
                })
                .unwrap_or_else(PoisonError::into_inner);
            drop(state);
        };
        state.tally.merge(worker.counters, worker.curves);
    }
}

impl Shared<'_> {
    /// Writes what is now in turn, and tells whether there is more to do.
    fn take(&mut self, batch: &PairBatch, outcome: Result<Option<[Vec<u8>; 2]>>) -> bool {
        let Some(bytes) = outcome.transpose() else {
            return false;
        };
        if let (0, Some([first, _])) = (
            batch.index,
            bytes.is_ok().then(|| batch.pairs().next()).flatten(),
        ) {
            self.tally.first_name = first.name.into();
        }
        if let Err(error) = bytes.and_then(|bytes| self.write(batch.index, bytes))
            && self
                .failure
                .as_ref()
                .is_none_or(|(index, _)| batch.index < *index)
        {
            self.failure = Some((batch.index, error));
        }
        self.failure.is_none()
    }

    fn write(&mut self, index: usize, bytes: [Vec<u8>; 2]) -> Result<()> {
        self.early.insert(index, bytes);
        while let Some(bytes) = self.early.remove(&self.next) {
            self.outputs
                .iter_mut()
                .zip(bytes)
                .try_for_each(|(output, bytes)| output.write_all(&bytes))?;
            self.next += 1;
        }
        Ok(())
    }
}

impl Worker {
    fn new(pipeline: &Pipeline<'_>) -> Self {
        Self {
            trimmer: Trimmer::new(pipeline.thresholds),
            counters: Counters::default(),
            curves: pipeline.wants_curves.then(Curves::new),
            texts: Default::default(),
            compressors: pipeline.levels.map(|level| level.map(Compressor::new)),
        }
    }

    fn process(&mut self, batch: &PairBatch) -> Result<[Vec<u8>; 2]> {
        self.texts.iter_mut().for_each(Vec::clear);
        widest(
            #[inline(always)]
            || self.trim(batch),
        );
        let mut bytes = |mate: usize| {
            self.compressors[mate].as_mut().map_or_else(
                || Ok(self.texts[mate].clone()),
                |gzip| gzip.member(&self.texts[mate]).map(Into::into),
            )
        };
        Ok([bytes(0)?, bytes(1)?])
    }

    #[inline(always)]
    fn trim(&mut self, batch: &PairBatch) {
        for pair in batch.pairs() {
            let fate = self.trimmer.decide(pair);
            self.counters.count(pair, fate);
            if let Some(curves) = &mut self.curves {
                curves.add(pair, &self.trimmer.mates, fate);
            }
            if fate.failure.is_none() {
                pair[0].cut(fate.lengths[0]).write(&mut self.texts[0]);
                pair[1].cut(fate.lengths[1]).write(&mut self.texts[1]);
            }
        }
    }
}
