//! `uniprot-features`, over made-up entries. No recording exists of a merger, so its forms follow UniProt's manual.

use crate::support::*;

fn inactive(accession: &str, reason: Value) -> Value {
    json!({ "entryType": "Inactive", "primaryAccession": accession, "inactiveReason": reason })
}

#[test]
fn a_merged_accession_keeps_its_name_and_gets_its_successors_features() {
    let b = Benchmark::with_task("uniprot-features", "", "Q00015\nQ00016");
    let merged = inactive(
        "Q00016",
        json!({ "inactiveReasonType": "MERGED", "mergeDemergeTo": ["P23141"] }),
    );
    b.server.world().services.proteins = vec![protein("P23141", [7]), merged];
    b.server.answer(
        "Q00015.json",
        ALWAYS,
        Reply::redirect(303, "/uniprotkb/P23141?from=Q00015"),
    );
    b.refresh()
        .verdict("created")
        .snapshot("refresh_protein_merged");
    assert_eq!(
        b.rows("gold/t/features.tsv", "accession start"),
        ["Q00015 7", "Q00016 7"]
    );
}

#[test]
fn a_protein_that_is_gone_fails_the_task_after_a_second_look() {
    let b = Benchmark::with_task("uniprot-features", "", "P00001\nP00002\nP00003");
    b.server.world().services.proteins = vec![
        protein("P00001", 1..=50),
        inactive("P00002", json!({ "inactiveReasonType": "DELETED" })),
    ];
    b.refresh()
        .verdict("failed")
        .snapshot("refresh_protein_gone");
    assert_eq!((b.server.count("P00002.json"), b.has("gold")), (2, false));
}

#[test]
fn features_that_seem_to_vanish_are_asked_for_again() {
    let b = Benchmark::with_sites(20);
    b.server.answer(
        "accessions",
        1,
        Reply::json(json!({ "results": [protein("P00001", 1..=19)] })),
    );
    b.refresh().verdict("unchanged");
}

#[test]
fn a_protein_with_no_features_is_asked_for_again_though_the_gold_never_had_any() {
    let b = Benchmark::with_task("uniprot-features", "", "P00001\nP00002");
    b.server.world().services.proteins = vec![protein("P00001", [1]), protein("P00002", [2])];
    let spoilt = json!({ "results": [protein("P00001", [1]), protein("P00002", [])] });
    b.server.answer("accessions", 1, Reply::json(spoilt));
    b.refresh().verdict("created");
    assert_eq!(
        b.rows("gold/t/features.tsv", "accession"),
        ["P00001", "P00002"]
    );
}

#[test]
fn types_select_and_every_form_of_an_unknown_end_is_na() {
    let b = Benchmark::with_task("uniprot-features", "types = [\"chain\"]", "P00001");
    let mut entry = protein("P00001", [1]);
    for (start, end) in [
        (1, json!({ "value": null, "modifier": "UNKNOWN" })),
        (2, json!({})),
        (3, json!({ "value": -1 })),
        (4, json!({ "value": 9, "modifier": "OUTSIDE" })),
    ] {
        entry["features"].as_array_mut().unwrap().push(
            json!({ "type": "Chain", "location": { "start": { "value": start }, "end": end } }),
        );
    }
    b.server.world().services.proteins = vec![entry];
    b.refresh().verdict("created");
    assert_eq!(
        b.rows("gold/t/features.tsv", "type start end"),
        ["Chain 1 NA", "Chain 2 NA", "Chain 3 NA", "Chain 4 9"]
    );
}
