//! `bioproject` gold, over made-up runs.

use crate::support::archives::Ncbi;
use crate::support::reads::{fastq, fingerprint, gzip, lite};
use crate::support::*;

pub fn ten_runs() -> Benchmark {
    let b = Benchmark::with_task("bioproject", "", "PRJNA1");
    b.set_runs((1..=10).map(|number| Run::paired(number, "PRJNA1", 6)));
    b.refresh().verdict("created").counts([10, 0, 0]);
    b.server.reset();
    b
}

#[test]
fn the_gold_has_ncbis_values_and_a_fingerprint_and_no_reads_are_kept() {
    let b = Benchmark::with_task("bioproject", "", "PRJNA1");
    b.set_runs([Run::paired(1, "PRJNA1", 6)]);
    b.refresh().verdict("created");
    assert_eq!(
        b.read("gold/t/metadata/PRJNA1.tsv").lines().nth(1).unwrap(),
        "PRJNA1\tSRR000001\tSRP1\tSRX000001\tSRS000001\tSAMN000001\t562\tEscherichia coli\tWGS\tGENOMIC\tRANDOM\tPAIRED\tIllumina MiSeq\t6\t600"
    );
    let expected = format!(
        "PRJNA1 SRR000001 PAIRED 12 600 {}",
        fingerprint(&(fastq(1, 1, 6) + &fastq(1, 2, 6)))
    );
    assert_eq!(
        b.rows(
            "gold/t/runs.tsv",
            "bioproject run_accession library_layout records bases fingerprint"
        ),
        [expected]
    );
    assert!(
        b.files(b.home.path())
            .values()
            .all(|bytes| !bytes.starts_with(&[0x1f, 0x8b]))
    );
}

#[test]
fn an_unchanged_project_downloads_nothing_even_without_the_cache() {
    let b = ten_runs();
    b.forget_cache();
    std::fs::remove_dir_all(b.path(".goldref")).unwrap();
    assert_eq!(
        b.refresh().verdict("unchanged").json()["commit"],
        Value::Null
    );
    assert_eq!(b.server.count("fastq.gz"), 0);
}

#[test]
fn new_bytes_with_the_same_reads_are_no_drift_and_their_checksum_is_stored() {
    let b = ten_runs();
    let mut world = b.server.world();
    let run = world.archives.run("SRR000003");
    run.fastq[0] = run.ena_file(
        "_1",
        gzip(fastq(3, 1, 6).replace("/1\n", " recompressed\n")),
    );
    let md5 = run.fastq[0].md5.clone();
    drop(world);
    b.refresh()
        .verdict("unchanged")
        .snapshot("refresh_runs_new_checksums");
    assert_eq!(
        (b.last_commit().1, b.server.count("fastq.gz")),
        (vec!["gold/t/provenance.json".into()], 2)
    );
    assert_has(&b.read("gold/t/provenance.json"), &md5);
}

#[test]
fn changed_reads_are_held_however_small_the_drift() {
    let b = ten_runs();
    *b.server.world().archives.run("SRR000003") =
        Run::new(3, "PRJNA1").holding(&[("_1", &fastq(99, 1, 6)), ("_2", &fastq(3, 2, 6))]);
    b.refresh()
        .verdict("review")
        .counts([0, 0, 1])
        .snapshot("refresh_runs_changed_reads");
    b.server.reset();
    b.forget_cache();
    b.refresh().verdict("review");
    assert_eq!(b.server.count("fastq.gz"), 0);
}

#[test]
fn drift_is_counted_over_runs() {
    let b = ten_runs();
    b.server.world().archives.run("SRR000003").model = "NextSeq 550".into();
    b.refresh().verdict("accepted").counts([0, 0, 1]);
    b.server.world().archives.runs.pop();
    b.server.reset();
    // An answer with that run would now fail.
    b.refresh().verdict("review").counts([0, 1, 0]);
    assert_eq!(b.server.count("PRJNA1[BioProject]"), 2);
}

#[test]
fn runs_that_cannot_be_scored_are_listed_with_the_reason() {
    let b = Benchmark::with_task("bioproject", "exclude_runs = [\"srr000002\"]", "PRJNA1");
    let run = |number| Run::paired(number, "PRJNA1", 4);
    b.set_runs([
        run(1),
        run(2),
        Run {
            consent: "GRU",
            ..run(3)
        },
        Run {
            ncbi: Ncbi::Lacks,
            ..run(4)
        },
        Run {
            ncbi: Ncbi::Unindexed,
            ..run(5)
        },
    ]);
    b.refresh().verdict("created");
    assert_eq!(
        b.rows("gold/t/runs.tsv", "run_accession"),
        ["SRR000001", "SRR000005"]
    );
    assert_eq!(
        b.rows("gold/t/unscored.tsv", "run_accession reason"),
        [
            "SRR000002 excluded by the recipe",
            "SRR000003 controlled access",
            "SRR000004 unknown to NCBI"
        ]
    );
    assert_eq!(b.server.count("fastq.gz"), 4);
}

#[test]
fn a_bad_download_fails_the_task_and_the_good_ones_are_not_repeated() {
    let b = Benchmark::with_task("bioproject", "", "PRJNA1");
    b.set_runs([Run::single(1, "PRJNA1", 4), Run::single(2, "PRJNA1", 4)]);
    b.server.alter("SRR000002.fastq", ALWAYS, |_, reply| {
        Reply::ok([&reply.body[..20], b"x", &reply.body[21..]].concat())
    });
    b.refresh()
        .fails_with("SRR000002: at ENA, SRR000002.fastq.gz: wrong md5");
    assert!(!b.has("gold"));
    b.server.reset();
    b.refresh().verdict("created");
    assert_eq!(b.server.count("fastq.gz"), 1);
}

#[test]
fn lite_needs_the_recipes_permission_each_time() {
    let b = Benchmark::with_task("bioproject", "allow_lite = true", "PRJNA1");
    b.set_runs([Run::new(1, "PRJNA1").holding(&[("", &lite(&fastq(1, 1, 4)))])]);
    b.refresh().verdict("created");
    assert_eq!(b.rows("gold/t/runs.tsv", "qualities"), ["lite"]);
    b.edit("tasks/t/task.toml", "true", "false");
    b.refresh().verdict("failed").snapshot("refresh_runs_lite");
}

#[test]
fn a_project_taken_off_the_list_loses_its_table() {
    let b = Benchmark::with_task("bioproject", "threshold = 1", "PRJNA1 PRJNA2");
    b.set_runs([Run::single(1, "PRJNA1", 4), Run::single(2, "PRJNA2", 4)]);
    b.refresh().verdict("created");
    b.write("tasks/t/data/ids.txt", "PRJNA1");
    b.commit_all();
    b.refresh()
        .verdict("accepted")
        .snapshot("refresh_runs_project_removed");
    assert_eq!(
        (b.has("gold/t/metadata/PRJNA2.tsv"), b.status()),
        (false, vec![])
    );
}

#[test]
fn runinfo_that_breaks_off_in_a_rows_last_field_loses_no_run() {
    let b = Benchmark::with_task("bioproject", "", "PRJNA1");
    b.set_runs([
        Run::single(1, "PRJNA1", 4),
        Run {
            experiment: "SRX000001".into(),
            at_ena: false,
            ..Run::new(2, "PRJNA1")
        },
    ]);
    b.server.alter("runinfo", ALWAYS, |_, reply| {
        Reply::ok(reply.text().split("\nSRR000002").next().unwrap().to_owned())
    });
    b.refresh().fails_with("SRR000002");
}
