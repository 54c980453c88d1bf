//! Input just within each stated limit is handled, with 1 GiB of memory. `limits.rs` has what is past them.

use std::fmt::Write;

use crate::limits::{MEMORY_CAP, inflating, run_within};
use crate::programs::oracle::scripted;
use crate::support::*;

const MIB: usize = 1 << 20;

fn capped(b: &Benchmark, arguments: &str) -> Outcome {
    run_within(b.command(arguments), &[MEMORY_CAP])
}

/// A debug build takes minutes over input of this size.
fn optimised(b: &Benchmark, arguments: &str) -> Outcome {
    let binary = concat!(env!("CARGO_TARGET_TMPDIR"), "/../optimised/bin/goldref");
    let is_built = std::fs::exists(binary).unwrap();
    assert!(
        is_built,
        "run `cargo install --path . --root target/optimised` first"
    );
    let mut command = b.program(binary);
    command.args(arguments.split_whitespace());
    run_within(command, &[MEMORY_CAP])
}

#[test]
#[ignore = "needs an optimised build"]
fn a_list_of_100000_identifiers_in_32_mib() {
    let b = Benchmark::with_task("uniprot-features", "", "P00001");
    let mut list = format!("{}\n", "#".repeat(2 * MIB - 2));
    let comment = "x".repeat(295);
    for number in 0..100_000 {
        let (high, low) = (number / 1000, number % 1000);
        writeln!(list, "A0A{high:03}A{low:03} # {comment}").unwrap();
    }
    assert!((31 * MIB..32 * MIB).contains(&list.len()));
    b.write("tasks/t/data/ids.txt", list);
    let findings = optimised(&b, "check --json").exits(3).says("gold-missing");
    assert!(!findings.stdout.contains("ids.txt"));
}

#[test]
#[ignore = "needs an optimised build"]
fn an_answer_of_5_million_rows_in_256_mib() {
    let b = Benchmark::with_sites(3);
    let mut answer = String::from("accession\ttype\tstart\tend\n");
    let kind = "x".repeat(29);
    for site in 1..5_000_000 {
        writeln!(answer, "P00001\t{kind}\t{site}\t{site}").unwrap();
    }
    assert!((250 * MIB..256 * MIB).contains(&answer.len()));
    b.write("answer/features.tsv", answer);
    let score = optimised(&b, "grade t answer --json").exits(3).json()["score"].as_f64();
    assert!((score.unwrap() * 4_999_999.0 - 3.0).abs() < 1e-6);
}

#[test]
fn an_answer_with_lines_of_1_mib_and_100000_columns() {
    let b = Benchmark::with_sites(1);
    let extras: String = (0..100_000)
        .map(|column| format!("c{column:08}\t"))
        .collect();
    let answer = format!("{extras}accession\ttype\tstart\tend\n{extras}P00001\tSite\t1\t1\n");
    b.write("answer/features.tsv", answer);
    capped(&b, "grade t answer --json").scores(1.0, true);
}

#[test]
#[ignore = "needs an optimised build"]
fn a_record_of_64_mib() {
    let b = Benchmark::without_git();
    let line = |letter: &str| inflating(&letter.repeat(MIB - 1), 32);
    let text = |text| inflating(text, 1);
    let record = [
        text("@r\n"),
        line("A"),
        text("\n+\n"),
        line("I"),
        text("\n"),
    ];
    b.write("long.fq.gz", record.concat());
    let outcome = optimised(&b, "fingerprint long.fq.gz --json").exits(0);
    assert_eq!(outcome.json()["bases"], 32 * (MIB - 1));
}

#[test]
#[ignore = "needs an optimised build"]
fn a_response_of_256_mib() {
    let b = Benchmark::with_sites(3);
    b.server.alter("uniprot", ALWAYS, |_, reply| Reply {
        body: (reply.text() + &" ".repeat(255 * MIB)).into(),
        ..reply
    });
    optimised(&b, "refresh --json").verdict("unchanged");
}

#[test]
fn ten_redirects() {
    let b = Benchmark::with_sites(3);
    let again = "https://rest.uniprot.org/uniprotkb/accessions?accessions=P00001";
    b.server.answer("uniprot", 10, Reply::redirect(302, again));
    capped(&b, "refresh --json").verdict("unchanged");
    assert_eq!(b.server.count("uniprot"), 11);
}

#[test]
#[ignore = "needs an optimised build and bubblewrap"]
fn a_scripts_table_of_256_mib() {
    let script = r#"{ printf 'id\tname\tvalue\n'
        seq -f "%.0f	$(printf 'x%.0s' $(seq 120))	1" "$(cat /app/data/in.txt)" 2020000
        } >/app/output/table.tsv"#;
    let b = scripted("", script);
    for (first_id, verdict) in [("1001", "created"), ("1", "accepted")] {
        b.write("tasks/t/data/in.txt", first_id);
        b.commit_all();
        optimised(&b, "refresh --json --sandbox bubblewrap").verdict(verdict);
    }
    let bytes = b.path("tasks/t/gold/table.tsv").metadata().unwrap().len();
    assert!((250 * MIB..256 * MIB).contains(&(bytes as usize)));
}

#[test]
#[ignore = "needs an optimised build and bubblewrap"]
fn a_scripts_10000_files() {
    let b = scripted(
        "",
        "for n in $(seq 10000); do echo $n >/app/output/$n.txt; done",
    );
    optimised(&b, "refresh --json --sandbox bubblewrap")
        .verdict("created")
        .counts([10_000, 0, 0]);
}
