//! `doctor`, against real responses on loopback.

use super::{bytes, recorded, replay};
use crate::doctor;
use crate::support::benchmark::KEY;
use crate::support::*;

/// Real responses where there are any, and made-up ones for the rest.
fn healthy() -> Benchmark {
    let b = doctor::healthy();
    let entry = recorded("uniprot/entry_P30542.json");
    b.server.world().services.proteins[0] = entry;
    for (pattern, name) in [
        ("esearch & LMP10", "entrez-gene/esearch_alias_LMP10.json"),
        (
            "esummary & 5699",
            "entrez-gene/esummary_LMP10_live_replaced_mouse.json",
        ),
        ("efetch & runinfo", "ncbi/runinfo_SRX26261721.csv"),
        ("efetch & db=sra", "ncbi/efetch_SRX26261721.xml"),
        ("filereport ", "ena/filereport_SRR8426358_pair.tsv"),
        ("q=symbol:BRCA1 species", "mygene/query_symbol_BRCA1.json"),
        ("v3/metadata", "faults/biothings_metadata.json"),
        ("BRCA2 & fetch_all", "faults/biothings_scroll_first.json"),
        (
            "POST rest.ensembl.org",
            "ensembl/lookup_symbol_post_unknown_omitted.json",
        ),
        ("xrefs/id", "ensembl/xrefs_id_ENSG00000189064.json"),
        ("info/data", "ensembl/info_data.json"),
    ] {
        b.server.answer(pattern, ALWAYS, replay(name));
    }
    b.server.world().services.has_search_after = true;
    // The sizes are those that the recordings list.
    for (pattern, start, size) in [
        (
            "sra/SRR30863712",
            bytes("sra/SRR053325.sra"),
            7_931_737_288_u64,
        ),
        (
            "SRR8426358_1.fastq.gz",
            reads::gzip(reads::fastq(1, 1, 9)),
            5_507_959_060,
        ),
    ] {
        let range = format!("bytes 0-63/{size}");
        let reply = Reply::new(206, start[..64].to_vec()).header("content-range", range);
        b.server.answer(pattern, ALWAYS, reply);
    }
    doctor::answer_the_rest(&b);
    b
}

#[test]
#[ignore = "needs the corpus"]
fn real_answers_hold_the_known_facts() {
    let b = healthy();
    b.write("bin/bwrap", "");
    let found = Outcome::of(b.command("doctor --json").env("PATH", b.path("bin")))
        .exits(0)
        .json();
    assert_eq!(found["services"].as_array().unwrap().len(), 6);
    assert_eq!(found["api_key"], "accepted");
    b.server.reset();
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
    assert_eq!(b.server.count(""), 0);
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
    let results = format!("{{\"results\": [{renamed}]}}");
    b.server.answer("uniprot", ALWAYS, Reply::ok(results));
    b.server.answer("mygene", ALWAYS, Reply::new(503, ""));
    let outcome = b
        .run("doctor")
        .exits(1)
        .says("NCBI_API_KEY  refused")
        .says("P30542 with its features")
        .says("HTTP 503");
    assert!(!outcome.stdout.contains(KEY));
}
