//! `doctor`, against made-up answers. `corpus` tries it on real ones.

use crate::support::benchmark::KEY;
use crate::support::services::{protein_of, with};
use crate::support::*;

#[test]
fn offline_it_asks_nobody_and_lists_the_programs() {
    let transcript = Transcript::new("doctor_offline");
    let b = Benchmark::without_git();
    transcript.both_forms(&b, "doctor --offline").exits(0);
    b.write("bin/bwrap", "");
    let mut command = b.command("doctor --offline");
    command
        .env("PATH", b.path("bin"))
        .env_remove("NCBI_API_KEY");
    Outcome::of(&mut command).exits(0).shown_in(&transcript);
    assert_eq!(b.server.count(""), 0);
}

#[test]
fn each_service_is_named_with_its_own_fault() {
    let transcript = Transcript::new("doctor_faults");
    let b = healthy();
    b.server.answer(
        "eutils",
        ALWAYS,
        Reply::new(400, r#"{"error":"API key invalid"}"#),
    );
    b.server.answer("mygene", ALWAYS, Reply::new(503, ""));
    b.server.answer("ebi.ac.uk", ALWAYS, Reply::html());
    b.server.world().services.proteins.remove(0);
    answer_the_rest(&b);
    transcript.both_forms(&b, "doctor").exits(1);
}

/// Made-up records that hold the facts which `doctor` checks.
pub fn healthy() -> Benchmark {
    let b = Benchmark::without_git();
    let mut at_ncbi = Run::new(30_863_712, "PRJNA1168106");
    at_ncbi.experiment = "SRX26261721".into();
    at_ncbi.geo_sample = "GSM8551336".into();
    at_ncbi.spots = 182_659_799;
    let at_ncbi = at_ncbi.with_archive("SRA Normalized", "NCBI.sra, made up".repeat(99));
    b.set_runs([at_ncbi, Run::paired(8_426_358, "PRJNA2", 5)]);

    let mut world = b.server.world();
    world.archives.umbrellas = [("PRJNA988804".into(), vec!["PRJNA3".into()])].into();
    world.archives.geo.add_series("GSE236084", &["GSM7518069"]);
    let services = &mut world.services;
    let psmb10 = with(gene(5699, "PSMB10", "LMP10"), json!({ "chromosome": "16" }));
    services.genes = vec![psmb10, gene(7454, "WAS", "")];
    services.mygene_hits = vec![
        json!({ "_id": "672", "symbol": "BRCA1" }),
        json!({ "_id": "675" }),
    ];
    let chain = json!({ "type": "Chain", "location": { "start": { "value": 1 }, "end": { "value": 326 } } });
    services.proteins = vec![
        with(
            protein_of("P30542", "ADORA1"),
            json!({ "features": [chain] }),
        ),
        protein_of("P42768", "WAS"),
        protein("P23141", []),
    ];
    services
        .ensembl
        .insert("BRCA2".into(), "ENSG00000139618".into());
    let copies =
        ["ENSG00000185803", "ENSG00000285112"].map(|id| json!({ "id": id, "type": "gene" }));
    services
        .ensembl_synonyms
        .insert("GPR172A".into(), json!(copies));
    services
        .ensembl_regions
        .insert("ENSG00000285112".into(), "HG2419_PATCH".into());
    drop(world);
    b
}

/// What the test server cannot work out from records. Replies that were set earlier come first.
pub fn answer_the_rest(b: &Benchmark) {
    let search = json!({ "esearchresult": { "count": "1", "idlist": ["26261721"] } });
    for (pattern, reply) in [
        (
            "efetch & db=gene",
            Reply::ok("<Entrezgene><Gene-track_geneid>8138</Gene-track_geneid></Entrezgene>"),
        ),
        ("term=SAMN44025212", Reply::json(search)),
        (
            "Q00015.json",
            Reply::redirect(303, "/uniprotkb/P23141?from=Q00015"),
        ),
        (
            "xrefs/id",
            Reply::json(json!([{ "primary_id": "HGNC:4099" }])),
        ),
    ] {
        b.server.answer(pattern, ALWAYS, reply);
    }
}

fn failed_checks(outcome: &Outcome) -> Vec<String> {
    let mut failed = Vec::new();
    for service in outcome.json()["services"].as_array().unwrap() {
        let checks = service["checks"].as_array().unwrap();
        for check in checks.iter().filter(|check| check["ok"] == false) {
            assert_eq!(service["ok"], false);
            failed.push(format!("{} {}", service["service"], check["form"]).replace('"', ""));
        }
    }
    failed
}

#[test]
fn a_wrong_response_to_any_form_of_request_is_found() {
    let b = healthy();
    answer_the_rest(&b);
    b.run("doctor").exits(0);

    let no_hits = Reply::json(json!({ "esearchresult": { "count": "0" } }));
    let no_links = Reply::json(json!({ "linksets": [{}] }));
    let no_entries = Reply::json(json!({ "results": [] }));
    for (pattern, reply, failed) in [
        (
            "LMP10",
            no_hits.clone(),
            "ncbi_gene search by alias, and summaries",
        ),
        (
            "db=gene & WAS",
            no_hits.clone(),
            "ncbi_gene search by a stop word",
        ),
        (
            "efetch & db=gene",
            Reply::ok("<Entrezgene></Entrezgene>"),
            "ncbi_gene gene as XML",
        ),
        ("einfo & db=gene", Reply::ok("{}"), "ncbi_gene release"),
        (
            "runinfo",
            Reply::ok(""),
            "sra search by run, and history as runinfo and XML",
        ),
        (
            "[BioProject]",
            no_hits.clone(),
            "sra search by project, and summaries",
        ),
        ("SAMN44025212", no_hits, "sra search by BioSample"),
        ("elink", no_links, "sra projects below an umbrella"),
        ("amazonaws", Reply::new(403, ""), "sra start of an archive"),
        (
            "filereportcount",
            Reply::ok("count\n2\n"),
            "ena file report, and its count",
        ),
        (
            "fields=all",
            Reply::new(400, ""),
            "ena file report with all fields",
        ),
        (
            ".fastq.gz",
            Reply::ok(reads::gzip("short")),
            "ena start of a FASTQ file",
        ),
        ("scroll_id", Reply::new(404, ""), "mygene next page"),
        ("v3/metadata", Reply::ok("{}"), "mygene release"),
        (
            "uniprotkb/accessions",
            no_entries.clone(),
            "uniprot entries by accession, and release",
        ),
        (
            "Q00015",
            Reply::json(protein("Q00015", [])),
            "uniprot one entry, after a merger",
        ),
        (
            "uniprotkb/search",
            no_entries,
            "uniprot search by gene and by stop word, in pages",
        ),
        (
            "POST rest.ensembl.org",
            Reply::ok("{}"),
            "ensembl symbols in a batch",
        ),
        (
            "xrefs/symbol",
            Reply::ok("[]"),
            "ensembl miss, name search and genes by id",
        ),
        ("xrefs/id", Reply::ok("[]"), "ensembl cross-references"),
        ("info/data", Reply::ok("{}"), "ensembl release"),
    ] {
        b.server.reset();
        b.server.answer(pattern, ALWAYS, reply);
        answer_the_rest(&b);
        assert_eq!(failed_checks(&b.run("doctor --json").exits(1)), [failed]);
    }
}

#[test]
fn mygenes_next_page_is_tried_in_the_way_that_a_refresh_would_choose() {
    let b = healthy();
    answer_the_rest(&b);
    b.server.world().services.has_search_after = true;
    b.run("doctor").exits(0);
    assert_eq!(
        ["scroll_id", "search_after"].map(|part| b.server.count(part)),
        [0, 2]
    );
}

#[test]
fn a_saved_report_has_every_request_and_no_secret() {
    let b = healthy();
    let (email, address) = ("someone@example.org", "203.0.113.7");
    let echo = json!({ "error": format!("{KEY} of {email} at {address} is over the limit") });
    let refusal = Reply::new(429, echo.to_string())
        .header("set-cookie", "ncbi_sid=cookie-value")
        .header(
            "link",
            format!("</?api_key={KEY}&email=someone%40example.org>"),
        );
    b.server.answer("einfo & db=gene", ALWAYS, refusal);
    answer_the_rest(&b);
    let mut command = b.command("doctor --save report");
    Outcome::of(command.env("NCBI_EMAIL", email))
        .exits(1)
        .says("The requests and responses are in");

    let files = b.files("report");
    assert_eq!(files.len(), b.server.count("") + 1);
    for (name, bytes) in &files {
        let text = str::from_utf8(bytes).unwrap();
        for secret in [KEY, "someone", address, "cookie-value", "127.0.0.1"] {
            assert!(!text.contains(secret), "{name}:\n{text}");
        }
    }
    assert_has(&b.read("report/doctor.json"), "is over the limit");
    assert_has(&b.read("report/ncbi_gene.release.1.txt"), "HTTP 429");
    let search = b.read("report/ncbi_gene.search-by-alias-and-summaries.1.txt");
    assert_has(&search, "term=%28%22LMP10");
    assert_has(&search, r#""idlist":["5699"]"#);
    assert_has(
        &b.read("report/sra.start-of-an-archive.4.txt"),
        "range: bytes=0-63",
    );

    b.server.reset();
    b.run("doctor --save report")
        .exits(2)
        .says("not an empty folder");
    assert_eq!((b.files("report"), b.server.count("")), (files, 0));
}
