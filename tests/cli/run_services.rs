//! What NCBI's SRA is known to do with runs that it has not loaded or has suppressed.

use crate::support::archives::Ncbi;
use crate::support::reads::{fastq, gzip};
use crate::support::*;

/// Two runs, of which NCBI gives the second 0 spots and 0 bases.
fn with_unloaded_run() -> Benchmark {
    let b = Benchmark::with_task("bioproject", "", "PRJNA1");
    b.set_runs([Run::paired(1, "PRJNA1", 4), Run::paired(2, "PRJNA1", 7)]);
    b.server.alter("efetch", ALWAYS, |_, reply| {
        let totals = r#" total_spots="7" total_bases="700""#;
        Reply::ok(
            reply
                .text()
                .replace(",7,700,7,", ",0,0,0,")
                .replace(totals, ""),
        )
    });
    b
}

#[test]
fn a_run_that_only_ena_has_loaded_is_delivered_against_enas_counts() {
    let b = with_unloaded_run();
    b.run("fetch PRJNA1 -o out")
        .exits(0)
        .snapshot("fetch_unloaded");
    let columns = "run_accession organism_name run_total_spots run_total_bases listed_by";
    assert_eq!(
        b.rows("out/metadata/PRJNA1.tsv", columns)[1],
        "SRR000002 Escherichia coli 7 700 both"
    );
    assert_eq!(
        b.rows("out/run_manifest.tsv", "source records")[1],
        "ena 14"
    );

    let mut world = b.server.world();
    let run = world.archives.run("SRR000002");
    let short = |mate| run.ena_file(&format!("_{mate}"), gzip(fastq(2, mate, 6)));
    run.fastq = vec![short(1), short(2)];
    drop(world);
    b.run("fetch PRJNA1 -o again")
        .exits(1)
        .says("the files hold 6 spots, and ENA counts 7");
}

#[test]
fn gold_leaves_that_run_unscored_and_says_why() {
    let b = with_unloaded_run();
    b.refresh().verdict("created").counts([1, 0, 0]);
    assert_eq!(
        b.rows("gold/t/unscored.tsv", "run_accession reason"),
        ["SRR000002 only ENA has its reads, and NCBI has no counts to check them against"]
    );
    b.run("fetch PRJNA1 -o answer").exits(0);
    b.grade().scores(1.0, true);
}

/// The second of two experiments is suppressed. The words of the message are made up.
fn with_message(message: &'static str) -> Benchmark {
    let b = Benchmark::with_task("bioproject", "", "PRJNA1");
    let suppressed = Run {
        ncbi: Ncbi::Withdrawn,
        at_ena: false,
        ..Run::new(2, "PRJNA1")
    };
    b.set_runs([Run::paired(1, "PRJNA1", 4), suppressed]);
    b.server.alter("efetch & retmode=xml", ALWAYS, move |_, reply| {
        let error = r#"<ERROR number="50000" public="yes">SRA Experiment SRX000002 is not public</ERROR>"#;
        Reply::ok(reply.text().replace(error, &format!("<Message>{message}</Message>")))
    });
    b
}

#[test]
fn an_experiment_that_comes_as_a_message_is_left_out_with_the_reason() {
    let b = with_message("SRX000002 was removed at the submitter's request");
    b.run("fetch PRJNA1 -o out")
        .exits(3)
        .snapshot("fetch_suppressed");
    assert_eq!(
        b.rows("out/skipped.tsv", "run_accession reason"),
        ["SRX000002 withdrawn or not public"]
    );
    b.run("refresh --fixtures --json").verdict("created");
    assert_eq!(
        b.rows("gold/t/unscored.tsv", "run_accession"),
        ["SRX000002"]
    );
    b.run("refresh --offline --json").verdict("unchanged");

    let b = with_message("Record is suppressed");
    b.refresh()
        .verdict("created")
        .counts([1, 0, 0])
        .says("Record is suppressed");
}

#[test]
fn a_message_that_tells_of_a_fault_is_no_suppression() {
    let b = with_message("Failed to load SRX000002");
    b.refresh().fails_with("Failed to load SRX000002");
    assert!(!b.has("gold/t"));
}
