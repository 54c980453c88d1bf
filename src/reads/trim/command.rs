//! The `trim` command: its files, and what it reports.

use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::lanes::{INSTRUCTIONS, Instructions};
use super::pipeline::Pipeline;
use super::qc_report::QcReport;
use super::rules::Thresholds;
use super::tally::Counters;
use crate::error::{Error, Problem, Result};
use crate::files::{Draft, pretty_json};
use crate::progress::{Event, Progress};
use crate::reads::pairs::Pairs;

/// Beyond this, inflating the two inputs is the limit.
const MOST_USEFUL_THREADS: usize = 12;
/// A first read with such a name makes fastp trim poly-G, unless it is given `-G`.
const TWO_COLOUR_NAMES: [&str; 11] = [
    "A", "FS", "LH", "MN", "NA", "NB", "NDX", "NS", "SH", "VH", "VL",
];

/// What to trim, and how.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct TrimOptions {
    /// The two mates' files, plain or gzipped.
    pub inputs: [PathBuf; 2],
    /// Gzipped if the name ends in `.gz`.
    pub outputs: [PathBuf; 2],
    /// Where to write a QC report that MultiQC reads.
    pub report: Option<PathBuf>,
    /// When a pair is removed.
    pub thresholds: Thresholds,
    /// By default, one for each core.
    pub threads: Option<usize>,
    /// The gzip level, from 1 to 9. By default 1.
    pub compression: Option<u8>,
}

/// What was trimmed and removed.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Trimmed {
    #[serde(flatten)]
    pub(crate) counters: Counters,
    pub(crate) instructions: Instructions,
    /// What the user may want to know.
    pub notes: Vec<String>,
}

/// Trims adapters by mate overlap and filters the pairs, as fastp 1.3.5 does with `-G`.
pub fn trim(options: &TrimOptions, progress: &Progress) -> Result<Trimmed> {
    refuse_clashes(options)?;
    let pairs = Pairs::open([&options.inputs[0], &options.inputs[1]])?;
    let (mut forward, mut reverse) = (
        Draft::new(&options.outputs[0])?,
        Draft::new(&options.outputs[1])?,
    );
    let mut report = options.report.as_deref().map(Draft::new).transpose()?;
    let level = |path: &PathBuf| {
        path.extension()
            .is_some_and(|ending| ending.eq_ignore_ascii_case("gz"))
            .then_some(options.compression.unwrap_or(1))
    };
    let cores = || {
        std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MOST_USEFUL_THREADS))
    };
    let (threads, levels) = (
        options.threads.unwrap_or_else(cores).max(1),
        options.outputs.each_ref().map(level),
    );

    progress.emit(Event::Stage("Trimming"));
    let pipeline = Pipeline {
        pairs: &pairs,
        thresholds: options.thresholds,
        threads,
        levels,
        wants_curves: report.is_some(),
        progress,
    };
    let tally = pipeline.run([&mut forward, &mut reverse])?;
    if let Some(report) = &mut report {
        report.write_all(&pretty_json(&QcReport::new(&tally, command_line(options)))?)?;
    }
    [forward, reverse]
        .into_iter()
        .chain(report)
        .try_for_each(Draft::finish)?;

    let is_two_colour = TWO_COLOUR_NAMES
        .iter()
        .any(|start| tally.first_name.starts_with(start.as_bytes()));
    let note = "the first read's name would switch on fastp's automatic poly-G trimming. goldref does none, so this equals fastp with -G";
    Ok(Trimmed {
        counters: tally.counters,
        instructions: *INSTRUCTIONS,
        notes: is_two_colour.then(|| note.into()).into_iter().collect(),
    })
}

/// By the file and not by its name, so that a link does not hide a clash.
fn refuse_clashes(options: &TrimOptions) -> Result<()> {
    let identity = |path: &Path| match path.metadata() {
        Ok(found) => found.is_file().then(|| (found.dev(), found.ino(), None)),
        Err(_) => Path::new(".")
            .join(path)
            .parent()?
            .metadata()
            .ok()
            .map(|folder| {
                (
                    folder.dev(),
                    folder.ino(),
                    path.file_name().map(ToOwned::to_owned),
                )
            }),
    };
    let is_same = |one: &Path, other: &Path| {
        identity(one).map_or(one == other && !one.exists(), |file| {
            Some(file) == identity(other)
        })
    };
    let paths: Vec<&PathBuf> = options
        .inputs
        .iter()
        .chain(&options.outputs)
        .chain(&options.report)
        .collect();
    let clashes = paths.iter().enumerate().filter_map(|(place, path)| {
        let message = match (
            paths[..place]
                .iter()
                .position(|earlier| is_same(earlier, path))?,
            place,
        ) {
            (_, 1) => "is given for both mates; give the two files of the pair",
            (0 | 1, _) => {
                "is also an input, which would be lost; choose another name for the output"
            }
            _ => "is given for two outputs; choose another name for one",
        };
        Some(Problem::in_file(path, message))
    });
    Error::unless_empty(clashes.collect())
}

fn command_line(options: &TrimOptions) -> String {
    let (
        [forward, reverse],
        Thresholds {
            quality,
            low_percent,
            n_bases,
            length,
        },
    ) = (
        options.inputs.each_ref().map(|path| path.display()),
        options.thresholds,
    );
    let [first, second] = options.outputs.each_ref().map(|path| path.display());
    format!(
        "goldref trim -i {forward} -I {reverse} -o {first} -O {second} -q {quality} -u {low_percent} -n {n_bases} -l {length}"
    )
}
