//! `goldref fetch` beside the usual tools, over loopback. `docs/performance.md` has the method.

mod common;

use common::support::{Benchmark, Run};
use common::{Usage, compare, measure, reshuffled};

fn main() {
    for pairs in [1_000_000, 2_000_000] {
        one_run(pairs);
    }
    many_runs(50_000);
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

    let afresh = |line: &str| {
        let _ = std::fs::remove_dir_all(b.path("out"));
        b.server.reset();
        measure(&b, line)
    };
    let goldref = || {
        let usage = afresh("$GOLDREF fetch PRJNA1 -o out");
        Usage {
            wall: (usage.ended - b.server.requests("fastq.gz")[0].at).as_secs_f64(),
            ..usage
        }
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
