//! The paired score: the square root of the product of two F1s, and six checks.

use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;

use super::answer::{Examples, Mates};
use super::record::{Numbered, Numbering, changes, id_of, summary};
use super::{OUTPUTS, input};
use crate::drift::Fraction;
use crate::error::{Error, Result};
use crate::gold::GoldFiles;
use crate::kinds::grading::{Answer, AnswerFolder, Check, GradeInput, GradeResult};
use crate::reads::fastq::Record;
use crate::reads::pairs::Pairs;
use crate::reads::{Fingerprint, Thresholds, Trimmer};
use crate::scoring::{Overlap, Score};
use crate::text::counted;

const COMPONENTS: [&str; 2] = ["transformation_f1", "retained_id_f1"];
const CHECKS: [(&str, &str); 6] = [
    ("files_readable", "Both files exist and are readable"),
    ("mates_in_step", "The mates are in step"),
    ("adapters_removed", "Adapters found by overlap are gone"),
    ("filters_applied", "No kept pair breaks a filter"),
    ("passing_pairs_kept", "No pair that passes was dropped"),
    (
        "reads_otherwise_intact",
        "No read was otherwise cut or corrected",
    ),
];
/// Credit for a pair has a square root in it. In these units a full one is exact, so only a right answer scores 1.
const FULL_CREDIT: u64 = 1 << 30;

/// What one side did to an input pair.
#[derive(Clone, PartialEq, Eq)]
enum Decision {
    Untouched,
    Removed,
    /// The stretch of each mate that is kept; `None` for a read that is no stretch of it.
    Changed([Option<Range<usize>>; 2]),
}

impl Decision {
    fn of(lengths: Option<&[usize; 2]>) -> Self {
        match lengths {
            None => Self::Untouched,
            Some([0, 0]) => Self::Removed,
            Some(lengths) => Self::Changed(lengths.map(|length| Some(0..length))),
        }
    }

    fn credit(&self, other: &Self) -> u64 {
        let jaccard = |one: &Option<Range<usize>>, other: &Option<Range<usize>>| {
            let (Some(one), Some(other)) = (one, other) else {
                return 0.0;
            };
            let shared = one
                .end
                .min(other.end)
                .saturating_sub(one.start.max(other.start));
            shared as f64 / (one.len() + other.len() - shared).max(1) as f64
        };
        match (self, other) {
            (Self::Removed, Self::Removed) => FULL_CREDIT,
            (Self::Changed(one), Self::Changed(other)) => {
                ((jaccard(&one[0], &other[0]) * jaccard(&one[1], &other[1])).sqrt()
                    * FULL_CREDIT as f64) as u64
            }
            _ => 0,
        }
    }
}

#[derive(Default)]
struct Counts {
    transformations: Overlap,
    retained: Overlap,
}

impl Counts {
    fn add(&mut self, answer: &Decision, gold: &Decision, is_whole_pair: bool) {
        self.transformations.matches += answer.credit(gold);
        self.transformations.candidate += FULL_CREDIT * u64::from(*answer != Decision::Untouched);
        self.transformations.reference += FULL_CREDIT * u64::from(*gold != Decision::Untouched);
        self.retained.matches += u64::from(is_whole_pair && *gold != Decision::Removed);
        self.retained.candidate += u64::from(*answer != Decision::Removed);
        self.retained.reference += u64::from(*gold != Decision::Removed);
    }

    fn marks(&self, reasons: Vec<String>) -> GradeResult {
        let shares: [Fraction; 2] = [self.transformations.f1(), self.retained.f1()];
        GradeResult::new(
            Score::mean(shares[0], [shares[1]]),
            COMPONENTS.into_iter().zip(shares),
            reasons,
        )
    }
}

pub(super) fn grade(input: &GradeInput<'_>) -> Result<GradeResult> {
    let gold = &input.gold.files;
    let folder = match input.answer {
        Answer::Folder(folder) => folder,
        Answer::Gold(other) => return Ok(of_gold(other, gold)),
    };
    let found = input
        .gold
        .provenance
        .iter()
        .flat_map(|made| input::places(&made.recipe, input.task));
    let places: Vec<[PathBuf; 2]> = input
        .reads
        .map_or_else(|| found.collect(), |given| vec![given.clone()]);
    let lacking = if places.is_empty() {
        "the task's input reads are not here"
    } else {
        "the input reads that are here are not those that the gold was made from"
    };
    let mates = read_mates(
        folder,
        summary(gold, "input_pairs").parse().unwrap_or_default(),
    );
    let marks = match &mates {
        Ok(mates) => places
            .iter()
            .find_map(|paths| Comparison::of(gold, mates, paths))
            .map(|comparison| comparison.marks(mates)),
        Err(faults) => Some(unreadable(faults)),
    };
    marks.ok_or_else(|| {
        Error::input(format!(
            "{lacking}; run `goldref stage` for the task, or give them with --reads"
        ))
    })
}

fn read_mates(folder: &AnswerFolder, pairs: u64) -> Result<[Mates; 2], Vec<String>> {
    match rayon::join(
        || Mates::read(folder, OUTPUTS[0], pairs),
        || Mates::read(folder, OUTPUTS[1], pairs),
    ) {
        (Ok(forward), Ok(reverse)) => Ok([forward, reverse]),
        (forward, reverse) => Err(forward.err().into_iter().chain(reverse.err()).collect()),
    }
}

fn unreadable(faults: &[String]) -> GradeResult {
    let evidence = |place| {
        if place == 0 {
            faults.to_vec()
        } else {
            vec!["cannot be judged without the files".into()]
        }
    };
    let checks = CHECKS
        .into_iter()
        .enumerate()
        .map(|(place, check)| {
            Check::new(check, evidence(place).into_iter().collect(), String::new())
        })
        .collect();
    GradeResult {
        checks,
        ..GradeResult::zero(COMPONENTS, faults.join("; "))
    }
}

/// Another gold's decisions need no reads, as long as both are about the same ones.
fn of_gold(other: &GoldFiles, gold: &GoldFiles) -> GradeResult {
    if summary(other, "numbered_input") != summary(gold, "numbered_input") {
        return GradeResult::zero(COMPONENTS, "it was made from other reads".into());
    }
    let (theirs, ours, mut counts) = (changes(other), changes(gold), Counts::default());
    let touched: std::collections::BTreeSet<&u64> = theirs.keys().chain(ours.keys()).collect();
    for number in &touched {
        let answer = Decision::of(theirs.get(number));
        counts.add(
            &answer,
            &Decision::of(ours.get(number)),
            answer != Decision::Removed,
        );
    }
    let untouched = summary(gold, "input_pairs")
        .parse::<u64>()
        .unwrap_or_default()
        .saturating_sub(touched.len() as u64);
    (0..untouched).for_each(|_| counts.add(&Decision::Untouched, &Decision::Untouched, true));
    counts.marks(Vec::new())
}

/// One pass over the input, beside the gold and the answer.
#[derive(Default)]
struct Comparison {
    counts: Counts,
    numbered: Numbered,
    extra_kept: Examples,
    missing_kept: Examples,
    extra_trims: Examples,
    missing_trims: Examples,
    other_trims: Examples,
    with_adapter: Examples,
    altered: Examples,
    trimmer: Trimmer,
    scratch: Vec<u8>,
}

impl Comparison {
    /// `None` if the files are not the gold's input.
    fn of(gold: &GoldFiles, mates: &[Mates; 2], paths: &[PathBuf; 2]) -> Option<Self> {
        let (numbering, changes, mut position) = (Numbering::of(gold), changes(gold), 0);
        let mut comparison = Self {
            trimmer: Trimmer::new(Thresholds::default()),
            ..Self::default()
        };
        let visit = |pair: [Record<'_>; 2]| {
            position += 1;
            comparison.add(pair, numbering.number(position, pair[0]), &changes, mates);
        };
        Pairs::open(paths)
            .and_then(|pairs| pairs.for_each(visit))
            .ok()?;
        comparison.numbered.is_of(gold).then_some(comparison)
    }

    fn add(
        &mut self,
        pair: [Record<'_>; 2],
        number: u64,
        changes: &HashMap<u64, [usize; 2]>,
        mates: &[Mates; 2],
    ) {
        let whole =
            pair.map(|mate| Fingerprint::of_read(mate.sequence, mate.quality, &mut self.scratch));
        self.numbered.add(number, whole);
        let (gold, id) = (Decision::of(changes.get(&number)), id_of(pair[0]));
        let kept = mates.each_ref().map(|mates| mates.reads.get(&id));
        let places =
            [0, 1].map(|mate| kept[mate]?.place_in(pair[mate], whole[mate], &mut self.scratch));
        let answer = match kept {
            [None, None] => Decision::Removed,
            _ if places == pair.map(|mate| Some(0..mate.sequence.len())) => Decision::Untouched,
            _ => Decision::Changed(places.clone()),
        };
        self.counts
            .add(&answer, &gold, kept.iter().all(Option::is_some));
        if answer != gold {
            self.note_difference(pair[0], &answer, &gold);
            self.judge(
                pair,
                [0, 1].map(|mate| kept[mate].map(|_| places[mate].clone())),
            );
        }
    }

    fn note_difference(&mut self, record: Record<'_>, answer: &Decision, gold: &Decision) {
        let examples = match (answer, gold) {
            (_, Decision::Removed) => &mut self.extra_kept,
            (Decision::Removed, _) => &mut self.missing_kept,
            (_, Decision::Untouched) => &mut self.extra_trims,
            (Decision::Untouched, _) => &mut self.missing_trims,
            _ => &mut self.other_trims,
        };
        examples.add(record);
    }

    /// The gold does not say where a removed pair's adapter starts, so the overlap is found again.
    fn judge(&mut self, pair: [Record<'_>; 2], kept: [Option<Option<Range<usize>>>; 2]) {
        let ends = self.trimmer.fate(pair).lengths;
        let kept = || {
            kept.iter()
                .zip(ends)
                .filter_map(|(place, end)| Some((place.as_ref()?, end)))
        };
        if kept().any(|(place, end)| place.as_ref().is_some_and(|place| place.end > end)) {
            self.with_adapter.add(pair[0]);
        }
        if kept().any(|(place, end)| {
            place
                .as_ref()
                .is_none_or(|place| place.start > 0 || place.end < end)
        }) {
            self.altered.add(pair[0]);
        }
    }

    fn marks(mut self, [forward, reverse]: &[Mates; 2]) -> GradeResult {
        let named = forward.reads.len()
            + reverse
                .reads
                .keys()
                .filter(|id| !forward.reads.contains_key(id))
                .count();
        let extra_ids = (named as u64).saturating_sub(self.counts.retained.candidate);
        self.counts.retained.candidate += extra_ids;
        let extra_ids =
            (extra_ids > 0).then(|| format!("{} not in the input", counted(extra_ids, "kept id")));
        let reasons = [
            self.extra_kept
                .told("extra kept id", "that should have been removed"),
            extra_ids.clone(),
            self.missing_kept
                .told("missing kept id", "that should have been kept"),
            self.extra_trims.told(
                "extra trimming decision",
                "on pairs that should be untouched",
            ),
            self.missing_trims.told(
                "missing trimming decision",
                "on pairs that should be trimmed",
            ),
            self.other_trims.told("pair", "trimmed to other stretches"),
        ];
        let out_of_step = (forward.records != reverse.records).then(|| {
            format!(
                "{} forward and {} reverse reads",
                forward.records, reverse.records
            )
        });
        let out_of_step = out_of_step.or_else(|| {
            (forward.order != reverse.order)
                .then(|| "the two files do not name the same reads in the same order".into())
        });
        let faults = [
            vec![],
            vec![
                out_of_step,
                forward.repeated.told("forward read", "repeated"),
                reverse.repeated.told("reverse read", "repeated"),
            ],
            vec![self.with_adapter.told("pair", "with adapter left")],
            vec![
                forward.unfit.told("forward read", "failing a filter"),
                reverse.unfit.told("reverse read", "failing a filter"),
            ],
            vec![self.missing_kept.told("passing pair", "dropped")],
            vec![
                self.altered
                    .told("pair", "cut or corrected where there is no adapter"),
                extra_ids,
            ],
        ];
        let checks = CHECKS.into_iter().zip(faults).map(|(check, faults)| {
            Check::new(
                check,
                faults.into_iter().flatten().collect(),
                format!("{} kept", counted(named, "pair")),
            )
        });
        GradeResult {
            checks: checks.collect(),
            ..self.counts.marks(reasons.into_iter().flatten().collect())
        }
    }
}
