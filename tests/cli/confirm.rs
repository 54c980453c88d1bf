//! `grade --confirm`.

use std::time::Duration;

use crate::support::*;

/// Gold of 60 genes, and an answer that has them all and the rows `extra`.
fn with_extra(extra: &str) -> Benchmark {
    let b = Benchmark::with_task("id-resolution", "", "G0");
    b.server.world().services.genes = (1..=60).map(|id| gene(id, "G0", "")).collect();
    b.refresh().verdict("created");
    b.write(
        "answer/mapping.tsv",
        b.read("gold/t/mapping.tsv") + &extra.replace(' ', "\t"),
    );
    b.server.reset();
    b
}

fn statuses(outcome: &Outcome) -> Vec<String> {
    outcome.json()["confirmations"]
        .as_array()
        .unwrap()
        .iter()
        .map(|found| format!("{} {}", found["id"], found["status"]).replace('"', ""))
        .collect()
}

#[test]
fn ids_that_the_gold_lacks_are_looked_up_at_their_own_service() {
    let b = with_extra(
        "G0 entrez 61\nG0 entrez 62\nG0 entrez 1,2\nG0 ensembl ENSG1\nG0 ensembl ENSG2\nG0 uniprot P00001\n",
    );
    b.server.world().services.genes.push(gene(61, "NEW", ""));
    b.set_sites([]);
    b.server
        .answer("lookup/id/ENSG1", 1, Reply::json(json!({ "id": "ENSG1" })));
    b.server.answer(
        "lookup/id/ENSG2",
        1,
        Reply::new(400, r#"{"error":"ID 'ENSG2' not found"}"#),
    );
    let outcome = b
        .run("grade t answer --json --confirm")
        .scores(60.0 / 66.0, true)
        .snapshot("grade_confirm");
    assert_eq!(
        statuses(&outcome),
        [
            "1,2 not_existing",
            "61 existing",
            "62 not_existing",
            "ENSG1 existing",
            "ENSG2 not_existing",
            "P00001 existing"
        ]
    );
    assert_eq!(b.server.count(""), 5);
}

#[test]
fn an_outage_gets_three_attempts_and_changes_nothing() {
    let b = with_extra("G0 uniprot P00001\n");
    b.server.answer("uniprot", ALWAYS, Reply::new(503, ""));
    assert_eq!(
        statuses(
            &b.run("grade t answer --json --confirm")
                .scores(60.0 / 61.0, true)
                .snapshot("grade_confirm_outage")
        ),
        ["P00001 unconfirmed"]
    );
    let times: Vec<_> = b
        .server
        .requests("")
        .iter()
        .map(|request| request.at)
        .collect();
    let waits: Vec<_> = times
        .windows(2)
        .map(|pair| (pair[1] - pair[0]).as_secs())
        .collect();
    assert!(matches!(waits[..], [(1..), (2..)]), "{waits:?}");
    b.server.reset();
    assert_eq!(
        statuses(&b.run("grade t answer --json --confirm --offline").exits(0)),
        ["P00001 unconfirmed"]
    );
    assert_eq!(b.server.count(""), 0);
}

#[test]
fn a_lookup_waits_ten_seconds() {
    let b = with_extra("G0 uniprot P00001\n");
    b.server.alter("uniprot", 1, |_, reply| Reply {
        delay: Duration::from_secs(100),
        ..reply
    });
    b.run("grade t answer --confirm")
        .exits(0)
        .snapshot("grade_confirm_timeout");
}

#[test]
fn mygene_ids_and_runs_are_looked_up_too() {
    let b = Benchmark::with_task("mygene-query", "query = \"q\"\nfields = []", "");
    b.task("runs", "bioproject", "", "PRJNA1");
    b.server.world().services.mygene_hits = vec![json!({ "_id": "1" })];
    b.set_runs([Run::single(1, "PRJNA1", 2), Run::new(2, "PRJNA2")]);
    b.refresh().exits(0);
    b.write("answer/genes.tsv", "gene_id\n1\n2\n3\n");
    b.write(
        "answer/run_manifest.tsv",
        "run_accession\nSRR000002\nSRR000003\n",
    );
    b.server
        .answer("v3/gene/2", 1, Reply::json(json!({ "_id": "2" })));
    b.server.answer(
        "v3/gene/3",
        1,
        Reply::new(404, r#"{"code":404,"success":false,"error":"Not Found."}"#),
    );
    assert_eq!(
        statuses(&b.run("grade t answer --json --confirm")),
        ["2 existing", "3 not_existing"]
    );
    assert_eq!(
        statuses(&b.run("grade runs answer --json --confirm")),
        ["SRR000002 existing", "SRR000003 not_existing"]
    );
}
