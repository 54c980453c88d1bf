//! The retrieval grader and its checks. Each answer starts as the output of `goldref fetch`.

use crate::support::reads::{fastq, gunzip, gzip, lite};
use crate::support::*;

const MANIFEST: &str = "answer/run_manifest.tsv";
const METADATA: &str = "answer/metadata/PRJNA1.tsv";
const SINGLE: &str = "answer/reads/SRR000001.fastq.gz";
const FORWARD: &str = "answer/reads/SRR000002_1.fastq.gz";
const REVERSE: &str = "answer/reads/SRR000002_2.fastq.gz";

fn fetched(
    keys: &str,
    projects: &str,
    runs: impl IntoIterator<Item = Run>,
    prepare: impl Fn(&Benchmark),
) -> Benchmark {
    let b = Benchmark::with_task("bioproject", keys, projects);
    b.set_runs(runs);
    prepare(&b);
    b.refresh().verdict("created");
    b.run("fetch tasks/t/data/ids.txt -o answer").exits(0);
    b
}

fn four_runs() -> Benchmark {
    fetched(
        "",
        "PRJNA1",
        [Run::single(1, "PRJNA1", 8)]
            .into_iter()
            .chain((2..=4).map(|number| Run::paired(number, "PRJNA1", 8))),
        |_| (),
    )
}

fn records(text: &str) -> Vec<String> {
    text.split_inclusive('\n')
        .collect::<Vec<_>>()
        .chunks(4)
        .map(<[&str]>::concat)
        .collect()
}

/// Grades the answer with `change` made to it, and undoes that.
#[track_caller]
fn with(b: &Benchmark, change: impl Fn(), f1s: [f64; 3], failed_checks: &[usize]) -> Outcome {
    graded(b, change, f1s, f1s == [1.0; 3], failed_checks)
}

#[track_caller]
fn graded(
    b: &Benchmark,
    change: impl Fn(),
    f1s: [f64; 3],
    passes: bool,
    failed_checks: &[usize],
) -> Outcome {
    let before = b.files("answer");
    change();
    let outcome = b.grade().scores(f1s.iter().product::<f64>().cbrt(), passes);
    assert_eq!(
        [
            "project_run_layout_f1",
            "metadata_f1",
            "exact_run_content_f1"
        ]
        .map(|name| (outcome.json()["components"][name].as_f64().unwrap() * 1e9).round()),
        f1s.map(|f1| (f1 * 1e9).round())
    );
    assert_eq!(outcome.failed_checks(), failed_checks, "{}", outcome.stdout);
    std::fs::remove_dir_all(b.path("answer")).unwrap();
    before
        .iter()
        .for_each(|(name, bytes)| b.write(&format!("answer/{name}"), bytes));
    outcome
}

const ONE_BAD_RUN: [f64; 3] = [1.0, 1.0, 0.75];

#[test]
fn the_output_of_fetch_scores_1_whatever_the_order_names_and_compression() {
    let b = four_runs();
    assert_eq!(
        with(&b, || (), [1.0; 3], &[]).json()["checks"]
            .as_array()
            .unwrap()
            .len(),
        5
    );
    with(
        &b,
        || {
            b.write(
                SINGLE,
                records(&fastq(1, 1, 8))
                    .into_iter()
                    .rev()
                    .collect::<String>()
                    .replace("made-up", "x"),
            )
        },
        [1.0; 3],
        &[],
    );
    b.run("grade t answer")
        .exits(0)
        .snapshot("grade_runs_passed");
    with(
        &b,
        || b.edit(METADATA, "\t562\t", "\t 562.0 \t"),
        [1.0; 3],
        &[],
    );
}

#[test]
fn a_run_counts_only_if_its_reads_match_and_the_fault_is_told() {
    let transcript = Transcript::new("grade_runs_bad_reads");
    let (b, reads) = (four_runs(), fastq(1, 1, 8));
    let outcome = with(
        &b,
        || b.write(SINGLE, records(&reads)[1..].concat()),
        ONE_BAD_RUN,
        &[3],
    )
    .shown_in(&transcript);
    assert!((outcome.json()["score"].as_f64().unwrap() - 0.908_560_296).abs() < 1e-9);
    with(
        &b,
        || b.write(SINGLE, reads.clone() + &records(&reads)[0]),
        ONE_BAD_RUN,
        &[3],
    )
    .shown_in(&transcript);
    with(&b, || b.write(SINGLE, lite(&reads)), ONE_BAD_RUN, &[]).shown_in(&transcript);
    with(&b, || b.write(SINGLE, fastq(9, 1, 8)), ONE_BAD_RUN, &[]).shown_in(&transcript);
    with(
        &b,
        || b.write(SINGLE, &gzip(&reads)[..200]),
        ONE_BAD_RUN,
        &[3],
    )
    .shown_in(&transcript);
    with(&b, || b.write(SINGLE, [0, 1, 2, 255]), ONE_BAD_RUN, &[3]).shown_in(&transcript);
}

#[test]
fn a_gzip_file_that_unfolds_without_end_is_not_read_to_its_end() {
    let b = four_runs();
    let long_name = format!("@{}\nA\n+\nI\n", "x".repeat(1 << 20));
    with(
        &b,
        || b.write(SINGLE, gzip(long_name.repeat(8)).repeat(2000)),
        ONE_BAD_RUN,
        &[3],
    )
    .says("is far larger than the whole run should be");
}

#[test]
fn a_path_that_leaves_the_folder_is_not_read() {
    let transcript = Transcript::new("grade_runs_bad_paths");
    let b = four_runs();
    b.write("outside.fastq", fastq(1, 1, 8));
    let (path, absolute) = (
        "reads/SRR000001.fastq.gz",
        b.path(SINGLE).display().to_string(),
    );
    let replace = |make: &dyn Fn(std::path::PathBuf)| {
        std::fs::remove_file(b.path(SINGLE)).unwrap();
        make(b.path(SINGLE));
    };
    with(
        &b,
        || b.edit(MANIFEST, path, &absolute),
        ONE_BAD_RUN,
        &[3, 5],
    )
    .shown_in(&transcript);
    with(
        &b,
        || b.edit(MANIFEST, path, "reads/../../outside.fastq"),
        ONE_BAD_RUN,
        &[3, 5],
    )
    .shown_in(&transcript);
    with(
        &b,
        || replace(&|link| std::os::unix::fs::symlink("../../outside.fastq", link).unwrap()),
        ONE_BAD_RUN,
        &[3, 5],
    )
    .shown_in(&transcript);
    with(
        &b,
        || {
            replace(&|pipe| {
                rustix::fs::mkfifoat(rustix::fs::CWD, pipe, rustix::fs::Mode::RWXU).unwrap()
            })
        },
        ONE_BAD_RUN,
        &[3, 5],
    )
    .shown_in(&transcript);
    with(
        &b,
        || b.edit(MANIFEST, path, "./metadata/../reads/SRR000001.fastq.gz"),
        [1.0; 3],
        &[],
    );
}

#[test]
fn the_manifest_and_metadata_cost_what_the_formula_says() {
    let transcript = Transcript::new("grade_runs_bad_tables");
    let b = four_runs();
    let without_run_4 = |name| {
        b.write(
            name,
            b.read(name)
                .split_inclusive('\n')
                .filter(|line| !line.contains("SRR000004"))
                .collect::<String>(),
        )
    };
    let first_row = || {
        b.read(MANIFEST)
            .split_inclusive('\n')
            .nth(1)
            .unwrap()
            .to_owned()
    };
    with(
        &b,
        || without_run_4(MANIFEST),
        [6.0 / 7.0, 1.0, 6.0 / 7.0],
        &[2, 3, 5],
    )
    .shown_in(&transcript);
    with(
        &b,
        || without_run_4(METADATA),
        [1.0, 90.0 / 105.0, 1.0],
        &[1, 5],
    )
    .shown_in(&transcript);
    with(
        &b,
        || b.edit(METADATA, "instrument_model", "model"),
        [1.0, 112.0 / 116.0, 1.0],
        &[1],
    );
    with(
        &b,
        || b.edit(METADATA, "SAMN000001", "SAMN9"),
        [1.0, 59.0 / 60.0, 1.0],
        &[],
    )
    .shown_in(&transcript);
    with(
        &b,
        || b.edit(MANIFEST, "SINGLE", "PAIRED"),
        [0.75, 1.0, 1.0],
        &[2, 4],
    );
    with(
        &b,
        || b.write(MANIFEST, b.read(MANIFEST) + &first_row()),
        [1.0; 3],
        &[2],
    )
    .shown_in(&transcript);
    with(
        &b,
        || {
            b.write(
                MANIFEST,
                b.read(MANIFEST) + &first_row().replace("1.fastq", "2_1.fastq"),
            )
        },
        ONE_BAD_RUN,
        &[2, 3],
    );
    with(
        &b,
        || {
            b.write(
                MANIFEST,
                b.read(MANIFEST) + &first_row().replace("\tSRR000001", "\tSRR000009"),
            )
        },
        [8.0 / 9.0, 1.0, 8.0 / 9.0],
        &[2, 5],
    );
    with(
        &b,
        || b.write("answer/metadata/copy.tsv", b.read(METADATA)),
        [1.0; 3],
        &[5],
    );
    with(
        &b,
        || std::fs::remove_file(b.path(MANIFEST)).unwrap(),
        [0.0, 1.0, 0.0],
        &[2, 3, 4, 5],
    )
    .shown_in(&transcript);
}

fn reversed(text: &str) -> String {
    records(text).into_iter().rev().collect()
}

/// The reads in another order, under the names in theirs.
fn shuffled_under_names(text: &str) -> String {
    let (named, moved) = (records(text), records(&reversed(text)));
    let record = |(named, moved): (&String, &String)| {
        let name = named.lines().next().unwrap();
        format!("{name}\n{}", moved.split_once('\n').unwrap().1)
    };
    named.iter().zip(&moved).map(record).collect()
}

#[test]
fn the_right_reads_in_wrong_pairs_score_1_and_do_not_pass() {
    let transcript = Transcript::new("grade_runs_mates");
    let b = four_runs();
    let [forward, reverse] = [FORWARD, REVERSE].map(|file| gunzip(b.path(file)));
    let write = |first: &str, second: &str| {
        b.write(FORWARD, first);
        b.write(REVERSE, second);
    };
    let both = forward.clone() + &reverse;
    for (case, first, second) in [
        ("the second file is empty", &both, String::new()),
        ("the second file is reversed", &forward, reversed(&reverse)),
        (
            "mates are shuffled",
            &forward,
            shuffled_under_names(&reverse),
        ),
        ("the files are swapped", &reverse, forward.clone()),
    ] {
        transcript.case(case);
        graded(&b, || write(first, &second), [1.0; 3], false, &[4]).shown_in(&transcript);
        assert_eq!(b.read("rewards/reward.txt"), "0\n");
    }
    let in_one_file = || {
        b.write(FORWARD, &both);
        b.edit(MANIFEST, "reads/SRR000002_2.fastq.gz", "");
    };
    graded(&b, in_one_file, [1.0; 3], false, &[4]).says("has both mates in one file");
    let single_split = || {
        let reads = records(&fastq(1, 1, 8));
        b.write(SINGLE, reads[..4].concat());
        b.write("answer/more.fastq", reads[4..].concat());
        b.edit(MANIFEST, "001.fastq.gz\t", "001.fastq.gz\tmore.fastq");
    };
    graded(&b, single_split, [1.0; 3], false, &[4]).says("has single reads");

    let pairs_reordered = || write(&reversed(&forward), &reversed(&reverse));
    with(&b, pairs_reordered, [1.0; 3], &[]);
    let renamed = || write(&forward, &reverse.replace("made-up", "x"));
    with(&b, renamed, [1.0; 3], &[4]);
}

#[test]
fn unscored_runs_are_ignored_and_either_layout_or_project_is_accepted() {
    let declared_paired = Run {
        layout: "PAIRED",
        ..Run::single(1, "PRJNA2", 8)
    };
    let umbrella = |b: &Benchmark| {
        drop(
            b.server
                .world()
                .archives
                .umbrellas
                .insert("PRJNA1".into(), vec!["PRJNA2".into()]),
        )
    };
    let b = fetched(
        "exclude_runs = [\"SRR000002\"]",
        "PRJNA1 PRJNA2",
        [declared_paired, Run::paired(2, "PRJNA2", 8)],
        umbrella,
    );
    with(&b, || b.write(REVERSE, "junk"), [1.0; 3], &[]);
    with(
        &b,
        || {
            b.edit(
                MANIFEST,
                "PRJNA2\tSRR000001\tSINGLE",
                "PRJNA1\tSRR000001\tPAIRED",
            )
        },
        [1.0; 3],
        &[],
    );
    b.run("solve t -o solved").exits(0);
    b.run("grade t solved --json").scores(1.0, true);
    assert_eq!(
        b.rows("solved/run_manifest.tsv", "run_accession"),
        ["SRR000001"]
    );
}

#[test]
fn a_person_is_told_each_fault_of_an_answer() {
    let b = four_runs();
    b.write(SINGLE, fastq(1, 1, 7));
    b.edit(METADATA, "SAMN000001", "SAMN9");
    b.run("grade t answer")
        .exits(3)
        .snapshot("grade_runs_failed");
}
