//! The benchmark that ships with goldref.

use crate::support::*;

pub fn bundled(parts: &[&str]) -> Benchmark {
    let b = Benchmark::new();
    b.copy_bundled(parts);
    b.commit_all();
    b
}

#[test]
fn an_offline_refresh_finds_every_task_unchanged_and_leaves_the_tree_clean() {
    let transcript = Transcript::new("refresh_offline_unchanged");
    let b = bundled(&["tasks", "gold", "offline_fixtures"]);
    let head = b.head();
    let report = b
        .run("refresh --offline --json")
        .exits(0)
        .shown_in(&transcript)
        .json();
    let tasks = report["tasks"].as_array().unwrap();
    assert_eq!(
        tasks.len(),
        std::fs::read_dir(b.path("tasks")).unwrap().count()
    );
    assert!(
        tasks
            .iter()
            .all(|task| task["verdict"] == "unchanged" && task["source"] == "sample"),
        "{report}"
    );
    assert_eq!(
        (b.head(), b.status(), b.server.count("")),
        (head, vec![], 0)
    );
    Outcome::of(b.command("refresh").env("BIOTERM_OFFLINE", "1"))
        .exits(0)
        .shown_in(&transcript);
}

#[test]
fn the_bundled_gold_is_what_the_pipeline_makes_from_the_fixtures() {
    let transcript = Transcript::new("refresh_offline_created");
    let b = bundled(&["tasks", "offline_fixtures"]);
    b.run("refresh --offline").exits(0).shown_in(&transcript);
    transcript.text("commit message", &b.last_commit().0);
    let tables = |mut files: std::collections::BTreeMap<String, Vec<u8>>| {
        files.retain(|name, _| name.ends_with(".tsv"));
        files
    };
    assert_eq!(
        tables(b.files("gold")),
        tables(b.files(concat!(env!("CARGO_MANIFEST_DIR"), "/gold")))
    );
    // These hold the digests of the pairs, without which swapped or shuffled mates would pass.
    let provenance = "gold/bioproject-retrieval/provenance.json";
    assert_eq!(
        b.json(provenance)["checksums"],
        bundled(&["gold"]).json(provenance)["checksums"]
    );
}

#[test]
fn solve_writes_the_gold_table_without_the_gold() {
    let transcript = Transcript::new("solve");
    let b = bundled(&["tasks", "offline_fixtures"]);
    transcript
        .both_forms(&b, "solve entrez-gene-lookup -o answer --offline")
        .exits(0);
    assert_eq!(
        b.read("answer/genes.tsv"),
        include_str!("../../gold/entrez-gene-lookup/genes.tsv")
    );
    b.run("solve entrez-gene-lookup -o gold/entrez-gene-lookup --offline")
        .exits(2)
        .shown_in(&transcript);
    assert!(!b.has("gold"));
}

#[test]
fn what_the_fixtures_lack_is_a_failure_and_not_a_miss() {
    let transcript = Transcript::new("refresh_offline_failed");
    let b = bundled(&["tasks", "gold", "offline_fixtures"]);
    b.edit(
        "tasks/entrez-gene-lookup/data/symbols.txt",
        "TP53\n",
        "TP53\nSOX2\n",
    );
    b.run("refresh --offline --json --only entrez-gene-lookup")
        .verdict("failed")
        .shown_in(&transcript);
    b.edit(
        "offline_fixtures/uniprot-fetch-features/fixtures.json",
        "\"format\": 1",
        "\"format\": 99",
    );
    b.run("refresh --offline --json --only uniprot-fetch-features")
        .verdict("failed")
        .shown_in(&transcript);
}

#[test]
fn fetch_works_from_the_fixtures() {
    let transcript = Transcript::new("fetch_offline");
    let b = bundled(&["tasks", "offline_fixtures"]);
    b.run("fetch PRJNA1354216 SRR9900000009 -o out --offline")
        .exits(0)
        .shown_in(&transcript);
    b.run("fetch PRJNA1 -o other --offline")
        .exits(1)
        .shown_in(&transcript);
}

#[test]
fn the_trimming_sample_tells_fastps_default_quality_from_the_tasks() {
    let transcript = Transcript::new("grade_trim_sample");
    let b = bundled(&["tasks", "gold", "offline_fixtures"]);
    b.run("stage short-read-qc-trim --offline")
        .exits(0)
        .shown_in(&transcript);
    let inputs = "-i data/forward.fastqsanger.gz -I data/reverse.fastqsanger.gz";
    let outputs =
        "-o answer/trimmed_forward.fastqsanger.gz -O answer/trimmed_reverse.fastqsanger.gz";
    for (quality, code) in [(20, 0), (15, 3)] {
        b.run(&format!(
            "-C tasks/short-read-qc-trim trim -G -q {quality} {inputs} {outputs}"
        ))
        .exits(0);
        b.run("grade short-read-qc-trim tasks/short-read-qc-trim/answer --offline")
            .exits(code)
            .shown_in(&transcript);
    }
}
