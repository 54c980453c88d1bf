//! `doctor`, against real responses on loopback.

use super::{recorded, replay};
use crate::support::benchmark::KEY;
use crate::support::*;

fn healthy() -> Benchmark {
    let b = Benchmark::without_git();
    for (pattern, name) in [
        (
            "esummary & db=gene",
            "entrez-gene/esummary_LMP10_live_replaced_mouse.json",
        ),
        ("efetch & db=sra", "ncbi/runinfo_SRX26261721.csv"),
        ("filereport", "ena/filereport_SRR8426358_pair.tsv"),
        ("mygene.info", "mygene/query_symbol_BRCA1.json"),
        ("uniprot", "uniprot/entry_P30542.json"),
    ] {
        b.server.answer(pattern, 1, replay(name));
    }
    b.server.answer(
        "ensembl",
        1,
        Reply::json(json!({ "BRCA2": recorded("ensembl/lookup_symbol_BRCA2.json") })),
    );
    b
}

#[test]
#[ignore = "needs the corpus"]
fn real_answers_pass_with_one_request_each() {
    let b = healthy();
    b.write("bin/bwrap", "");
    let found = Outcome::of(b.command("doctor --json").env("PATH", b.path("bin")))
        .exits(0)
        .json();
    assert_eq!(
        (
            found["services"].as_array().unwrap().len(),
            b.server.count(""),
            &found["api_key"]
        ),
        (6, 6, &json!("accepted"))
    );
    let present = found["programs"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|program| !program["path"].is_null());
    assert_eq!(
        Vec::from_iter(present.map(|program| &program["name"])),
        ["bwrap"]
    );
    b.run("doctor --offline")
        .exits(0)
        .says("no service was asked")
        .says("untried");
    assert_eq!(b.server.count(""), 6);
}

#[test]
#[ignore = "needs the corpus"]
fn a_changed_shape_an_outage_and_a_refused_key_are_each_named() {
    let b = Benchmark::without_git();
    b.server.answer(
        "eutils",
        ALWAYS,
        Reply::new(
            400,
            json!({ "error": "API key invalid", "api-key": KEY }).to_string(),
        ),
    );
    let renamed =
        super::text("uniprot/entry_P30542.json").replace("\"features\"", "\"annotations\"");
    b.server.answer("uniprot", ALWAYS, Reply::ok(renamed));
    b.server.answer("mygene", ALWAYS, Reply::new(503, ""));
    let outcome = b
        .run("doctor")
        .exits(1)
        .says("NCBI_API_KEY  refused")
        .says("P30542 with its features")
        .says("HTTP 503");
    assert!(!outcome.stdout.contains(KEY));
}
