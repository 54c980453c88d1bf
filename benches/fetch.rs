//! `goldref fetch` beside the usual tools, over loopback. `docs/performance.md` has the method.

mod common;

use std::time::Duration;

use common::support::{ALWAYS, Benchmark, Reply, Run, reads};
use common::{Usage, compare, is_chosen, measure, reshuffled};

/// In bytes a second, for each connection.
const CONNECTION_SPEED: u32 = 8_000_000;
/// goldref's default.
const CONNECTIONS: u32 = 4;

fn main() {
    if is_chosen("limited") {
        limited_connections(&["_1"], Duration::ZERO);
        limited_connections(&["_1"], Duration::from_millis(100));
        limited_connections(&["_1", "_2"], Duration::ZERO);
    }
    if is_chosen("loopback") {
        for pairs in [1_000_000, 2_000_000] {
            one_run(pairs);
        }
    }
    if is_chosen("metadata") {
        many_runs(50_000);
    }
}

/// As [`measure`], with the clock started at the first request for a file.
fn measure_download(b: &Benchmark, line: &str) -> Usage {
    let usage = measure(b, line);
    Usage {
        wall: (usage.ended - b.server.requests("fastq.gz")[0].at).as_secs_f64(),
        ..usage
    }
}

/// One run from a server that limits each connection, and waits for `latency` before each response.
fn limited_connections(mates: &[&str], latency: Duration) {
    let pairs = 2_000_000;
    let (paths, _) = reshuffled(pairs);
    let mut run = Run {
        spots: pairs as u64,
        bases: 0,
        ..Run::new(1, "PRJNA1")
    };
    for (mate, path) in mates.iter().zip(&paths) {
        let suffix = if mates.len() == 1 { "" } else { mate };
        run.bases += reads::bases(&reads::gunzip(path));
        run.fastq
            .push(run.ena_file(suffix, std::fs::read(path).unwrap()));
    }
    let bytes: u64 = run.fastq.iter().map(|file| file.size).sum();
    println!(
        "{} MB in {} file(s), at {} MB/s a connection, with {latency:?} before each response",
        bytes / 1_000_000,
        mates.len(),
        CONNECTION_SPEED / 1_000_000
    );
    let b = Benchmark::with_task("bioproject", "", "PRJNA1").with_programs();
    let url = |file: &common::support::archives::File| format!("{}/{} ", b.server.url, file.url);
    let urls: String = run.fastq.iter().map(url).collect();
    b.set_runs([run]);

    let afresh = |line: &str| {
        let _ = std::fs::remove_dir_all(b.path("out"));
        let _ = std::fs::remove_dir_all(b.home.path().join(".cache"));
        b.server.reset();
        b.server.alter("fastq.gz", ALWAYS, move |_, reply| Reply {
            delay: latency,
            ..reply.at_speed(CONNECTION_SPEED)
        });
        measure_download(&b, line)
    };
    let goldref = |line: &str| {
        let usage = afresh(line);
        assert_eq!(b.server.traffic().most_open(), CONNECTIONS as usize);
        usage
    };
    let aria2 = format!("aria2c -q --no-conf -x{CONNECTIONS} -j1 -Z -d out {urls}");
    let chain = format!("{aria2}; md5sum out/*.gz; seqkit sum -j 2 out/*.gz");
    let [fetch, refresh, theirs, _] = compare(
        3,
        [
            ("goldref fetch", &|| goldref("$GOLDREF fetch PRJNA1 -o out")),
            ("goldref refresh", &|| goldref("$GOLDREF refresh --dry-run")),
            ("aria2c -x4, md5sum, seqkit sum", &|| afresh(&chain)),
            ("aria2c -x4 alone", &|| afresh(&aria2)),
        ],
    );
    let least = bytes as f64 / f64::from(CONNECTIONS * CONNECTION_SPEED);
    for (name, ours) in [("fetch", fetch), ("refresh", refresh)] {
        println!(
            "  {name} is {:.2} times as fast as the peers, at {:.0}% of what the connections allow",
            theirs / ours,
            100.0 * least / ours
        );
    }
}

fn one_run(pairs: usize) {
    let ([forward, reverse], bases) = reshuffled(pairs);
    let b = Benchmark::without_git().with_programs();
    let mut run = Run {
        spots: pairs as u64,
        bases,
        ..Run::new(1, "PRJNA1")
    };
    run.fastq = vec![
        run.ena_file("_1", std::fs::read(&forward).unwrap()),
        run.ena_file("_2", std::fs::read(&reverse).unwrap()),
    ];
    println!(
        "{pairs} pairs, {} MB gzipped",
        run.fastq.iter().map(|file| file.size).sum::<u64>() / 1_000_000
    );
    let urls = format!(
        "{0}/{1} {0}/{2}",
        b.server.url, run.fastq[0].url, run.fastq[1].url
    );
    b.set_runs([run]);

    let clear = || {
        let _ = std::fs::remove_dir_all(b.path("out"));
        b.server.reset();
    };
    let afresh = |line: &str| {
        clear();
        measure(&b, line)
    };
    let goldref = || {
        clear();
        measure_download(&b, "$GOLDREF fetch PRJNA1 -o out")
    };
    let peers = || {
        afresh(&format!(
            "mkdir out; cd out; curl -fsS --remote-name-all {urls}; md5sum *.gz; seqkit sum -j 2 *.gz"
        ))
    };
    let (forward, reverse) = (forward.display(), reverse.display());
    let floor = || {
        afresh(&format!(
            "igzip -dc {forward} >/dev/null & igzip -dc {reverse} >/dev/null; wait"
        ))
    };
    let fingerprint = || afresh(&format!("$GOLDREF fingerprint {forward} {reverse}"));
    let [ours, theirs, floor, _] = compare(
        5,
        [
            ("goldref fetch", &goldref),
            ("curl, md5sum, seqkit sum -j 2", &peers),
            ("igzip -d, both files at once", &floor),
            ("goldref fingerprint", &fingerprint),
        ],
    );
    println!(
        "  fetch is {:.2} times as fast as the peers, and takes {:.2} times the floor",
        theirs / ours,
        ours / floor
    );
}

fn many_runs(count: u64) {
    let b = Benchmark::without_git().with_programs();
    b.set_runs((0..count).map(|number| {
        let mut run = Run::new(number, "PRJNA1");
        run.fastq = vec![
            run.ena_file("_1", format!("{number}")),
            run.ena_file("_2", format!("{number}.")),
        ];
        run.attributes = (0..20)
            .map(|index| {
                (
                    format!("attribute number {index}"),
                    format!("made-up value {number}"),
                )
            })
            .collect();
        run.with_archive("SRA Normalized", "n")
            .with_archive("SRA Lite", "l")
    }));
    println!("{count} runs with 20 sample attributes each");
    compare(
        1,
        [
            ("fetch --metadata-only", &|| {
                measure(&b, "$GOLDREF fetch PRJNA1 -o out --metadata-only")
            }),
            ("fetch --dry-run --json", &|| {
                measure(&b, "$GOLDREF fetch PRJNA1 -o out --dry-run --json")
            }),
        ],
    );
    assert_eq!(
        b.rows("out/metadata/PRJNA1.tsv", "run_accession").len() as u64,
        count
    );
}
