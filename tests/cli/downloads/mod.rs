//! `goldref fetch`: broken connections, bad files, and running it again.

mod lite;
mod ranges;

use std::collections::BTreeSet;
use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

use flate2::write::GzEncoder;

use crate::support::archives::{File, Ncbi};
use crate::support::reads::{fastq, gunzip, gzip, lite};
use crate::support::*;

const FETCH: &str = "fetch PRJNA1 -o out";
const FILE: &str = "out/reads/SRR000001.fastq.gz";

/// One run in a file of about 1.3 MB, and its text.
fn large_run() -> (Benchmark, String) {
    let (b, text) = (Benchmark::without_git(), fastq(1, 1, 30_000));
    b.set_runs([Run {
        layout: "SINGLE",
        ..Run::new(1, "PRJNA1").holding(&[("", &text)])
    }]);
    (b, text)
}

/// Made-up reads of 1,000 bases, which an unoptimised goldref checks sooner than short ones.
fn long_reads(mate: u64, count: usize) -> String {
    let pool = fastq(1, mate, 40);
    let lines: Vec<&str> = pool.lines().collect();
    let [bases, qualities] = [1, 3].map(|line| {
        let of_each_read = lines[line..].iter().step_by(4);
        of_each_read.copied().collect::<String>()
    });
    let record = |spot: usize| {
        let stretch = spot % 1000..spot % 1000 + 1000;
        let (bases, qualities) = (&bases[stretch.clone()], &qualities[stretch]);
        format!("@made-up.{spot}\n{bases}\n+\n{qualities}\n")
    };
    (1..=count).map(record).collect()
}

/// A run of [`long_reads`]. Its files are gzip that is not compressed, so that few reads make large files.
fn run_of(files: &[(&str, &str)]) -> Run {
    let mut run = Run::new(1, "PRJNA1");
    run.spots = files[0].1.lines().count() as u64 / 4;
    run.bases = run.spots * 1000 * files.len() as u64;
    if files.len() == 1 {
        run.layout = "SINGLE";
    }
    for (suffix, text) in files {
        let mut stored = GzEncoder::new(Vec::new(), flate2::Compression::none());
        stored.write_all(text.as_bytes()).unwrap();
        run.fastq
            .push(run.ena_file(suffix, stored.finish().unwrap()));
    }
    run
}

fn range_starts(b: &Benchmark) -> Vec<usize> {
    b.server
        .requests("fastq.gz")
        .iter()
        .map(|request| request.range_start().unwrap_or(0))
        .collect()
}

#[test]
fn a_connection_that_drops_every_300_kb_uses_up_no_retry() {
    let (b, text) = large_run();
    b.edit("refresh.toml", "retries = 2", "retries = 0");
    b.server.alter("fastq.gz", ALWAYS, |_, reply| Reply {
        break_after: Some(300_000),
        ..reply
    });
    b.run(FETCH).exits(0);
    let starts = range_starts(&b);
    assert!(
        starts.len() >= 5 && starts.is_sorted_by(|a, b| a < b),
        "{starts:?}"
    );
    assert_eq!(gunzip(b.path(FILE)), text);
}

#[test]
fn a_403_is_throttling() {
    let (b, text) = large_run();
    b.server
        .answer("fastq.gz", 2, Reply::new(403, "<html>Forbidden</html>"));
    b.run(FETCH).exits(0).says("HTTP 403");
    assert_eq!(
        (b.server.count("fastq.gz"), gunzip(b.path(FILE))),
        (3, text)
    );
}

fn with_wrong_byte(reply: Reply) -> Reply {
    let mut body = reply.body.to_vec();
    body[1000] ^= 1;
    Reply {
        body: body.into(),
        ..reply
    }
}

#[test]
fn a_wrong_byte_is_downloaded_again_and_never_delivered() {
    let (b, text) = large_run();
    b.server
        .alter("fastq.gz", 3, |_, reply| with_wrong_byte(reply));
    b.run(FETCH)
        .exits(1)
        .says("SRR000001: at ENA, SRR000001.fastq.gz: wrong md5");
    assert!(!b.has(FILE));
    b.server
        .alter("fastq.gz", 1, |_, reply| with_wrong_byte(reply));
    b.run(FETCH).exits(0);
    assert_eq!(
        (gunzip(b.path(FILE)), b.has("out/skipped.tsv")),
        (text, false)
    );
}

/// Leaves the first 500 kB of the file from a run of the command that failed.
fn interrupted() -> (Benchmark, String) {
    let (b, text) = large_run();
    b.server.alter("fastq.gz", 1, |_, reply| Reply {
        break_after: Some(500_000),
        ..reply
    });
    b.server.answer("fastq.gz", ALWAYS, Reply::new(503, ""));
    b.run(FETCH).exits(1);
    assert!(!b.has(FILE));
    b.server.reset();
    (b, text)
}

#[test]
fn a_download_resumes_across_runs_of_the_command() {
    let (b, text) = interrupted();
    b.run(FETCH)
        .exits(0)
        .says("SRR000001.fastq.gz: checking the ");
    assert!(
        matches!(range_starts(&b)[..], [1..=500_000]),
        "{:?}",
        range_starts(&b)
    );
    assert_eq!(gunzip(b.path(FILE)), text);
    assert!(b.files("out").keys().all(|name| !name.ends_with(".part")));
}

#[test]
fn a_server_may_ignore_the_range() {
    let (b, text) = interrupted();
    let whole = b.server.world().archives.runs[0].fastq[0].bytes.clone();
    b.server.answer("fastq.gz", ALWAYS, Reply::ok(whole));
    b.run(FETCH).exits(0);
    assert_eq!(
        (b.server.count("fastq.gz"), gunzip(b.path(FILE))),
        (1, text)
    );
}

#[test]
fn a_file_that_has_changed_starts_afresh() {
    let (b, _) = interrupted();
    b.set_runs([Run::single(1, "PRJNA1", 9)]);
    b.run(FETCH).exits(0);
    assert_eq!(
        (range_starts(&b), gunzip(b.path(FILE))),
        (vec![0], fastq(1, 1, 9))
    );
}

#[test]
fn kept_bytes_that_are_wrong_cost_no_retry() {
    let (b, text) = interrupted();
    let part = b
        .files("out")
        .into_keys()
        .find(|name| name.ends_with(".part"))
        .unwrap();
    b.write(&format!("out/{part}"), [7; 4000]);
    b.edit("refresh.toml", "retries = 2", "retries = 0");
    b.run(FETCH).exits(0);
    assert_eq!(
        (range_starts(&b), gunzip(b.path(FILE))),
        (vec![4000, 0], text)
    );
}

#[test]
fn running_again_skips_what_is_done_and_mends_what_is_damaged() {
    let b = Benchmark::without_git();
    b.set_runs((1..=3).map(|number| Run::single(number, "PRJNA1", 5)));
    b.run(FETCH).exits(0);
    let delivered = (b.files("out/reads"), b.read("out/run_manifest.tsv"));
    b.server.reset();
    b.run(FETCH).exits(0).says("3 already there");
    b.write(FILE, vec![0; delivered.0["SRR000001.fastq.gz"].len()]);
    b.write(
        "out/reads/SRR000002.fastq.gz",
        &delivered.0["SRR000002.fastq.gz"],
    );
    b.run(FETCH).exits(0);
    assert_eq!(
        (
            b.server.count("fastq.gz"),
            (b.files("out/reads"), b.read("out/run_manifest.tsv"))
        ),
        (1, delivered)
    );
}

#[test]
fn at_most_four_files_come_from_one_host_at_once() {
    let b = Benchmark::without_git();
    b.set_runs((1..=5).map(|number| Run::paired(number, "PRJNA1", 5)));
    let delay = Duration::from_millis(700);
    b.server
        .alter("fastq.gz", ALWAYS, move |_, reply| Reply { delay, ..reply });
    b.run(FETCH).exits(0);
    let mut starts: Vec<_> = b
        .server
        .requests("fastq.gz")
        .iter()
        .map(|request| request.at)
        .collect();
    starts.sort();
    assert!(
        starts.len() == 10 && starts.windows(5).all(|five| five[4] - five[0] >= delay),
        "{starts:?}"
    );

    b.server.reset();
    b.server.alter("fastq.gz", ALWAYS, |_, reply| Reply {
        delay: Duration::from_secs(600),
        ..reply
    });
    let mut child = b
        .command("fetch PRJNA1 -o other")
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    wait_until("four files are asked for", || {
        b.server
            .requests("fastq.gz")
            .into_iter()
            .map(|request| request.path)
            .collect::<BTreeSet<_>>()
            .len()
            >= 4
    });
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn each_bad_run_is_named_with_its_cause_and_the_good_one_is_delivered() {
    let run = |number| Run::paired(number, "PRJNA1", 8);
    let second_file = |number, bytes: Vec<u8>| {
        let mut run = run(number);
        run.fastq[1] = run.ena_file("_2", bytes);
        run
    };
    let reversed = fastq(5, 2, 8)
        .split_inclusive('\n')
        .collect::<Vec<_>>()
        .chunks(4)
        .rev()
        .map(<[&str]>::concat)
        .collect::<String>();
    let (mut html, mut short, mut half, mut astray) = (run(3), run(9), run(8), run(12));
    html.fastq[0].bytes = Reply::html().body;
    short.fastq[0].bytes.truncate(100);
    half.fastq.pop();
    astray.fastq[0].url = "elsewhere.invalid/SRR000012_1.fastq.gz".into();
    let cases = [
        (
            second_file(2, gzip(fastq(2, 2, 8))[..300].into()),
            "the gzip data is cut off",
        ),
        (html, "an HTML page in place of the file"),
        (
            second_file(4, gzip(fastq(4, 2, 7))),
            "out of step: one file has 8 reads and the other 7",
        ),
        (
            second_file(5, gzip(reversed)),
            "out of step: the two files do not name the same reads",
        ),
        (
            Run { spots: 9, ..run(6) },
            "too few reads: the files hold 8 spots, and NCBI counts 9",
        ),
        (
            second_file(7, gzip("@a\nACGT\n+\nII\n")),
            "record 1 (line 1) has 4 bases and 2 qualities",
        ),
        (half, "half a pair"),
        (short, "is cut off: it has 100 bytes"),
        (
            Run {
                bases: 880,
                slots: vec![55, 55],
                ..run(10)
            },
            "technical reads do not make up the difference",
        ),
        (
            Run::new(11, "PRJNA1").with_archive("SRA Normalized", "x"),
            "apt-get install sra-toolkit",
        ),
        (astray, "elsewhere.invalid is not an allowed host"),
        (
            Run {
                bases: 8 * 95,
                slots: vec![50, 45],
                ..Run::single(13, "PRJNA1", 8)
            },
            "technical reads do not make up the difference",
        ),
        (
            Run {
                bases: 8 * 200,
                ..run(14)
            },
            "technical reads do not make up the difference",
        ),
        (
            Run {
                bases: 810,
                ncbi: Ncbi::Lacks,
                ..run(15)
            },
            "too few bases: the files hold 800, and ENA counts 810",
        ),
        (
            Run {
                spots: 8,
                ..Run::new(16, "PRJNA1").holding(&[("_2", &fastq(16, 2, 8))])
            },
            "neither single reads nor a pair",
        ),
    ];
    let b = Benchmark::without_git();
    b.set_runs(cases.iter().map(|(run, _)| run.clone()).chain([run(1)]));
    b.run(FETCH).exits(1).says("Delivered 1 run");
    let skipped = b.rows("out/skipped.tsv", "run_accession reason");
    assert_eq!(skipped.len(), cases.len());
    for (row, (run, cause)) in skipped.iter().zip(&cases) {
        assert!(row.starts_with(&run.id) && row.contains(cause), "{row}");
    }
    assert_eq!(
        b.rows("out/run_manifest.tsv", "run_accession"),
        ["SRR000001"]
    );
    assert_eq!(
        b.files("out/reads").into_keys().collect::<Vec<_>>(),
        ["SRR000001_1.fastq.gz", "SRR000001_2.fastq.gz"]
    );
}

#[test]
fn counts_that_the_archives_are_known_to_differ_in_are_accepted() {
    let b = Benchmark::without_git();
    let technical = Run {
        layout: "PAIRED",
        bases: 8 * 86,
        slots: vec![8, 28, 50],
        ..Run::single(1, "PRJNA1", 8)
    };
    let mates_counted = Run {
        spots: 16,
        ncbi: Ncbi::Lacks,
        ..Run::paired(2, "PRJNA1", 8)
    };
    b.set_runs([technical, mates_counted]);
    b.run(FETCH)
        .exits(0)
        .says("Delivered 2 runs")
        .says("SRR000001: some of the bases");
}

#[test]
fn reads_that_are_cut_joined_or_short_in_ways_that_ncbi_does_not_bear_out_are_refused() {
    let (pair, single) = (Run::paired(1, "PRJNA1", 8), Run::single(1, "PRJNA1", 8));
    for (run, cause) in [
        (
            Run {
                slots: vec![40, 60],
                ..pair.clone()
            },
            "have 50 and 50 bases, and NCBI lists 40 and 60",
        ),
        (
            Run {
                spots_with_mates: 8,
                ..single
            },
            "the mates are joined",
        ),
        (
            Run {
                bases: pair.bases + 80,
                ..pair
            },
            "technical reads do not make up",
        ),
    ] {
        let b = Benchmark::without_git();
        b.set_runs([run]);
        b.run(FETCH).exits(1).says(cause);
    }
}

#[test]
fn lite_fails_unless_it_is_allowed_and_then_the_manifest_says_so() {
    let b = Benchmark::without_git();
    b.set_runs([Run::new(1, "PRJNA1")
        .holding(&[("", &lite(&fastq(1, 1, 4)))])
        .with_archive("SRA Lite", "x")]);
    b.run(FETCH)
        .exits(1)
        .says("only SRA Lite is available")
        .says("--allow-lite")
        .says("exclude_runs");
    assert!(!b.has(FILE));
    b.run("fetch PRJNA1 -o out --allow-lite")
        .exits(0)
        .says("simplified");
    assert_eq!(b.rows("out/run_manifest.tsv", "qualities"), ["lite"]);
}

#[test]
fn lite_never_stands_in_for_a_file_that_did_not_arrive() {
    let b = Benchmark::without_git();
    b.set_runs([Run::single(1, "PRJNA1", 4).with_archive("SRA Lite", "x")]);
    b.server.answer("fastq.gz", ALWAYS, Reply::new(503, ""));
    b.run("fetch PRJNA1 -o out --allow-lite")
        .exits(1)
        .says("HTTP 503")
        .says("only SRA Lite is available");
}

#[test]
fn no_name_from_a_service_becomes_a_path() {
    let b = Benchmark::without_git();
    let mut run = Run::single(1, "PRJNA1", 4);
    run.fastq[0] = File {
        url: "ftp.sra.ebi.ac.uk/vol1/..%2F..%2F..%2Fescaped.fastq.gz".into(),
        ..run.fastq[0].clone()
    };
    b.server
        .answer("escaped", 1, Reply::ok(run.fastq[0].bytes.clone()));
    b.set_runs([run]);
    b.run(FETCH).exits(0);
    assert!(
        b.has(FILE)
            && b.files(b.home.path())
                .keys()
                .all(|name| !name.contains("escaped"))
    );
    b.server.alter("filereport ", ALWAYS, |_, reply| {
        Reply::ok(reply.text().replace("\nSRR000001", "\n../../SRR000001"))
    });
    b.run(FETCH).exits(1).says("is not a run accession");
}

#[test]
fn a_run_that_only_enas_counts_vouched_for_is_checked_again_against_ncbis() {
    let b = Benchmark::without_git();
    b.set_runs([Run {
        spots: 16,
        ..Run::paired(1, "PRJNA1", 8)
    }]);
    b.run("fetch PRJNA1 -o out --source ena").exits(0);
    b.run(FETCH).exits(1).says("too few reads");
    b.run("fetch PRJNA1 -o out --metadata-only")
        .says("still those of an earlier fetch");
    assert_has(&b.read("out/skipped.tsv"), "too few reads");
}
