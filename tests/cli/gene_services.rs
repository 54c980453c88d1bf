//! What the gene services are known to do besides answering. The records are made up around real ids.

use std::time::Duration;

use crate::support::services::{protein_of, with};
use crate::support::*;

fn found_ids(b: &Benchmark) -> Vec<String> {
    let mut rows = b.rows("gold/t/mapping.tsv", "query database id");
    rows.retain(|row| !row.ends_with(" NA"));
    rows
}

fn one_gene() -> Benchmark {
    let b = Benchmark::with_task("entrez-gene", "", "G1");
    b.server.world().services.genes = vec![gene(1, "G1", "")];
    b
}

#[test]
fn a_symbol_that_is_a_stop_word_at_uniprot_is_found_also_offline() {
    let b = Benchmark::with_task("id-resolution", "", "was\nTP53\nNOT");
    b.server.world().services.proteins =
        vec![protein_of("P42768", "WAS"), protein_of("P04637", "TP53")];
    b.run("refresh --json --fixtures").verdict("created");
    assert_eq!(found_ids(&b), ["TP53 uniprot P04637", "WAS uniprot P42768"]);
    b.run("refresh --json --offline").verdict("unchanged");
}

#[test]
fn any_400_of_ncbi_is_retried_unless_it_refuses_the_key() {
    let b = one_gene();
    b.refresh().verdict("created");
    for (body, shown) in [
        ("", "400 Bad Request (tried 3 times); try again later"),
        (
            "Error: Read failed: Timeout",
            "Read failed: Timeout (tried 3",
        ),
        ("Error%3A+Read%20failed", "Error: Read failed (tried 3"),
        (r#"{"error":"Read failed"}"#, "Read failed (tried 3"),
        (
            "<eSearchResult><ERROR>Read failed</ERROR></eSearchResult>",
            "Read failed (tried 3",
        ),
    ] {
        b.server.answer("esearch", 2, Reply::new(400, body));
        b.server.answer("esummary", 1, Reply::new(400, body));
        b.refresh().verdict("unchanged");
        b.server.answer("esearch", 3, Reply::new(400, body));
        assert_eq!(b.refresh().fails_with(shown).task()["error_kind"], "outage");
    }
    b.server.reset();
    b.server
        .answer("esearch", ALWAYS, Reply::new(400, "Error: API key invalid"));
    b.refresh().fails_with("does not accept the API key");
    assert_eq!(b.server.count(""), 1);
}

#[test]
fn an_empty_400_is_retried_for_runs_too() {
    let b = Benchmark::with_task("bioproject", "", "PRJNA1");
    b.set_runs([Run::single(1, "PRJNA1", 5)]);
    b.server.answer("efetch", 1, Reply::new(400, ""));
    b.refresh().verdict("created");
}

#[test]
fn a_blocked_address_is_named_and_not_asked_from_again() {
    let b = one_gene();
    let page = "<html><head><title>NCBI - WWW Error Blocked Diagnostic</title></head></html>";
    let redirect = Reply::redirect(302, "https://misuse.ncbi.nlm.nih.gov/error/abuse.shtml");
    for reply in [redirect, Reply::ok(page)] {
        b.server.reset();
        b.server.answer("eutils", ALWAYS, reply);
        let outcome = b
            .refresh()
            .fails_with("NCBI has blocked this network address")
            .says("use another network");
        assert_eq!(outcome.task()["error_kind"], "refused");
        assert_eq!(b.server.count(""), 1);
    }
}

#[test]
fn genes_that_are_filed_under_a_strain_name_its_taxon() {
    let strain = json!({ "organism": { "taxid": 559_292, "scientificname": "Saccharomyces cerevisiae S288C" } });
    for (kind, keys) in [
        ("entrez-gene", "taxon = 4932"),
        (
            "id-resolution",
            "taxon = 4932\nspecies = \"saccharomyces_cerevisiae\"",
        ),
    ] {
        let b = Benchmark::with_task(kind, keys, "GAL4");
        let mut world = b.server.world();
        world.services.genes = vec![with(gene(855_828, "GAL4", ""), strain.clone())];
        world
            .services
            .ensembl
            .insert("GAL4".into(), "YPL248C".into());
        drop(world);
        b.refresh()
            .fails_with("GAL4 under taxon 559292 (Saccharomyces cerevisiae S288C)")
            .says("set `taxon = 559292`");
        b.edit("tasks/t/task.toml", "4932", "559292");
        b.commit_all();
        b.refresh().verdict("created");
    }
    Benchmark::with_task("id-resolution", "taxon = 4932", "GAL4")
        .run("refresh")
        .exits(2)
        .says("set `taxon = 559292`");
    Benchmark::with_task(
        "mygene-query",
        "taxon = 562\nquery = \"lacZ\"\nfields = [\"symbol\"]",
        "",
    )
    .refresh()
    .fails_with("set `taxon = 511145`");
}

/// With the word left out, the rest of the search finds all the genes of the taxon.
fn ignoring(word: &str) -> Reply {
    let warnings = json!({ "phrasesignored": [word] });
    Reply::json(
        json!({ "esearchresult": { "count": "190000", "idlist": ["9"], "warninglist": warnings } }),
    )
}

#[test]
fn a_symbol_that_ncbi_ignores_is_asked_for_another_way() {
    let hit = Reply::json(json!({ "esearchresult": { "count": "2", "idlist": ["7454", "8936"] } }));
    for other_way in ["\"WAS\"[pref]", "was*[sym]"] {
        let b = Benchmark::with_task("entrez-gene", "", "G1\nWAS");
        b.server.world().services.genes = vec![
            gene(1, "G1", ""),
            gene(7454, "WAS", ""),
            gene(8936, "WASF1", ""),
        ];
        b.server.answer(other_way, ALWAYS, hit.clone());
        b.server.answer("\"WAS\"[", ALWAYS, ignoring("was"));
        b.run("refresh --json --fixtures").verdict("created");
        assert_eq!(
            b.rows("gold/t/genes.tsv", "query gene_id"),
            ["G1 1", "WAS 7454"]
        );

        b.server.reset();
        b.server
            .answer("\"WAS\"[", ALWAYS, ignoring("\"WAS\"[sym]"));
        b.refresh().fails_with("NCBI ignored `WAS` as a stop word");
    }
}

#[test]
fn a_stop_word_that_no_search_finds_is_named_and_the_other_symbols_are_kept() {
    let b = Benchmark::with_task("entrez-gene", "", "G1\nFOR");
    b.server.world().services.genes = vec![gene(1, "G1", "")];
    b.server.answer("\"FOR\"[", ALWAYS, ignoring("FOR"));
    b.refresh()
        .verdict("created")
        .says("NCBI ignored `FOR` as a stop word");
    assert_eq!(
        b.rows("gold/t/genes.tsv", "query gene_id"),
        ["FOR NA", "G1 1"]
    );
}

#[test]
fn an_alias_gives_the_reference_gene_and_not_its_copies() {
    let b = Benchmark::with_task("id-resolution", "", "GPR172A\nMDR1\nONLYCOPIES");
    let mut world = b.server.world();
    for (alias, genes) in [
        (
            "GPR172A",
            [
                ("ENSG00000185803", "8"),
                ("ENSG00000285112", "HG2419_PATCH"),
            ],
        ),
        ("MDR1", [("ENSG00000085563", "7"), ("ENSG00000109436", "4")]),
        (
            "ONLYCOPIES",
            [
                ("MADEUP1", "HSCHR6_MHC_COX_CTG1"),
                ("MADEUP2", "CHR_HSCHR1_1_CTG3"),
            ],
        ),
    ] {
        let xrefs = genes.map(|(id, _)| json!({ "id": id, "type": "gene" }));
        world
            .services
            .ensembl_synonyms
            .insert(alias.into(), json!(xrefs));
        let regions = genes.map(|(id, region)| (id.into(), region.into()));
        world.services.ensembl_regions.extend(regions);
    }
    drop(world);
    b.run("refresh --json --fixtures").verdict("created");
    assert_eq!(
        found_ids(&b),
        [
            "GPR172A ensembl ENSG00000185803",
            "MDR1 ensembl ENSG00000085563",
            "MDR1 ensembl ENSG00000109436",
            "ONLYCOPIES ensembl MADEUP1",
            "ONLYCOPIES ensembl MADEUP2",
        ]
    );

    // A recording may lack the genes by id.
    b.write("offline_fixtures/t/ensembl/genes.json", "{}");
    b.seal("offline_fixtures/t");
    b.run("solve t -o out --offline").exits(0);
    assert_has(&b.read("out/mapping.tsv"), "ENSG00000185803");
}

fn batch_size(request: &server::Request) -> usize {
    let body: Value = serde_json::from_str(&request.body).unwrap();
    body["symbols"].as_array().unwrap().len()
}

#[test]
fn ensembls_batches_shrink_after_a_time_out() {
    let symbols: String = (1..=60).map(|id| format!("G{id}\n")).collect();
    let silence = Reply {
        delay: Duration::from_secs(600),
        ..Reply::ok("")
    };
    for (time_out, most) in [(Reply::new(504, ""), 5), (silence, 20)] {
        let b = Benchmark::with_task("id-resolution", "", &symbols);
        b.edit(
            "refresh.toml",
            "retries = 2",
            "retries = 2\ntimeout_secs = 2",
        );
        b.commit_all();
        let mut world = b.server.world();
        for id in 1..=60 {
            world.services.genes.push(gene(id, &format!("G{id}"), ""));
            world
                .services
                .ensembl
                .insert(format!("G{id}"), format!("ENSG{id}"));
        }
        drop(world);
        b.server
            .alter("POST rest.ensembl.org", ALWAYS, move |request, reply| {
                if batch_size(request) > most {
                    time_out.clone()
                } else {
                    reply
                }
            });
        b.refresh().verdict("created");
        assert_eq!(found_ids(&b).len(), 2 * 60);
        let sizes = Vec::from_iter(
            b.server
                .requests("POST rest.ensembl.org")
                .iter()
                .map(batch_size),
        );
        assert!(sizes[0] > sizes[1], "{sizes:?}");
        assert!(sizes[2..].iter().all(|size| *size <= most), "{sizes:?}");

        b.server.reset();
        b.server
            .answer("POST rest.ensembl.org", ALWAYS, Reply::new(504, ""));
        b.refresh().fails_with("Gateway Timeout (tried 3 times)");
    }
}

#[test]
fn the_fixtures_give_a_symbols_genes_by_external_database() {
    let b = Benchmark::with_task("id-resolution", "", "G1\nOLD");
    let mut world = b.server.world();
    world.services.ensembl.insert("G1".into(), "ENSG1".into());
    for (symbol, ids) in [("G1", &["ENSG1"][..]), ("OLD", &["ENSG1", "ENSG2"])] {
        let xrefs = ids.iter().map(|id| json!({ "id": id, "type": "gene" }));
        world
            .services
            .ensembl_synonyms
            .insert(symbol.into(), xrefs.collect());
    }
    drop(world);
    let own = json!({ "id": "ENSG1", "display_name": "G1" });
    b.server.answer("lookup/id/ENSG1", ALWAYS, Reply::json(own));
    for (id, hgnc, entrez) in [("ENSG1", "OLD", "G1"), ("ENSG2", "OTHER", "OLD")] {
        let xrefs = json!([
            { "dbname": "HGNC", "display_id": "X", "synonyms": [hgnc] },
            { "dbname": "EntrezGene", "display_id": entrez, "synonyms": [] },
        ]);
        b.server
            .answer(&format!("xrefs/id/{id}"), ALWAYS, Reply::json(xrefs));
    }
    b.run("refresh --json --fixtures").verdict("created");
    let served = Served::start(&b, "");
    let address = |rest| format!("rest.ensembl.org/xrefs/symbol/human/{rest}");
    for (rest, id) in [
        ("old?external_db=HGNC", "ENSG1"),
        ("OLD?external_db=Entrez%25;object_type=gene", "ENSG2"),
        // No cross-reference has the name, so the gene's own counts.
        ("G1?external_db=HGNC", "ENSG1"),
    ] {
        assert_eq!(
            served.json(&address(rest)),
            json!([{ "id": id, "type": "gene" }]),
            "{rest}"
        );
    }
    served.refuses(&address("OLD?external_db=RefSeq_mRNA"), 422, "RefSeq_mRNA");
}

fn mygene(hits: usize) -> Benchmark {
    let b = Benchmark::with_task("mygene-query", "query = \"x\"\nfields = [\"symbol\"]", "");
    let hit = |id: usize| json!({ "_id": id.to_string(), "symbol": "S" });
    b.server.world().services.mygene_hits = (0..hits).map(hit).collect();
    b
}

#[test]
fn a_query_that_mygene_rejects_is_not_retried_and_its_reason_is_shown() {
    let b = mygene(1);
    for (member, reason) in [
        ("root_cause_line_00", "Failed to parse query [x(]"),
        ("details", "cannot map some species to taxids"),
    ] {
        b.server.reset();
        let body = json!({ "code": 400, "success": false, "error": "an error", member: reason });
        b.server
            .answer("v3/query", ALWAYS, Reply::new(400, body.to_string()));
        b.refresh().fails_with(reason).says("correct `query`");
        assert_eq!(b.server.count(""), 1);
    }
}

#[test]
fn mygene_is_paged_with_search_after_where_it_has_that() {
    let b = mygene(2500);
    b.server.world().services.has_search_after = true;
    b.server.answer("search_after=1000", 1, Reply::new(503, ""));
    b.refresh().verdict("created");
    assert_eq!(b.rows("gold/t/genes.tsv", "gene_id").len(), 2500);
    assert_eq!(
        ["scroll_id", "search_after=*"].map(|part| b.server.count(part)),
        [0, 1]
    );

    b.server.reset();
    let expired =
        json!({ "error": "ValueError", "details": "Invalid or expired search_after value" });
    b.server
        .answer("search_after=2000", 1, Reply::new(400, expired.to_string()));
    b.refresh().verdict("unchanged");
    assert_eq!(b.server.count("search_after=*"), 2);

    let ignored = json!({ "total": 2500, "hits": [{ "_id": "1" }] });
    b.server.answer("fetch_all", ALWAYS, Reply::json(ignored));
    b.refresh().verdict("unchanged");

    let short = json!({ "total": 2500, "hits": [] });
    b.server
        .answer("search_after=2000", ALWAYS, Reply::json(short));
    b.refresh().fails_with("ended after 2000 of 2500 genes");
}

fn gzipped(reply: Reply) -> Reply {
    let body = reads::gzip(reply.text()).into();
    Reply { body, ..reply }.header("content-encoding", "gzip")
}

#[test]
fn text_is_asked_for_gzipped_and_reads_never_are() {
    let b = Benchmark::with_task("bioproject", "", "PRJNA1");
    b.set_runs([Run::paired(1, "PRJNA1", 5)]);
    b.server.alter("esearch", 1, |_, reply| {
        let whole = gzipped(reply);
        let body = whole.body.slice(..whole.body.len() - 4);
        Reply { body, ..whole }
    });
    b.server
        .alter("accept-encoding", ALWAYS, |_, reply| gzipped(reply));
    b.run("refresh --json --fixtures")
        .verdict("created")
        .says("cut off or damaged");
    assert_ne!(b.server.count(".fastq.gz"), 0);
    for request in b.server.requests("") {
        let encoding = request.headers.get("accept-encoding");
        let asks_for_gzip = encoding.is_some_and(|value| value == "gzip");
        assert_eq!(
            asks_for_gzip,
            !request.path.ends_with(".gz"),
            "{}",
            request.text
        );
    }
    b.run("fixtures verify").exits(0);
}

#[test]
fn a_key_in_a_gzipped_error_is_still_blanked_out() {
    let b = one_gene();
    let echo = Reply::new(403, format!("no use for {}", benchmark::KEY));
    b.server.answer("esearch", ALWAYS, gzipped(echo));
    b.refresh().fails_with("no use for ****");
}

#[test]
fn runs_are_searched_for_in_the_spellings_that_are_known_to_work() {
    let b = Benchmark::without_git();
    b.set_runs([1, 2, 3].map(|number| Run::single(number, &format!("PRJNA{number}"), 5)));
    b.run("fetch PRJNA1 SRR000002 SAMN000003 -o out").exits(0);
    let searches = b.server.requests("esearch & db=sra");
    let terms = searches
        .iter()
        .flat_map(|search| search.get("term").split(" OR "));
    let terms = std::collections::BTreeSet::from_iter(terms);
    assert_eq!(
        Vec::from_iter(terms),
        ["PRJNA1[BioProject]", "SAMN000003", "SRR000002[accn]"]
    );
}

#[test]
fn the_bundled_sample_has_its_symbols_and_aliases_in_hgnc() {
    let b = Benchmark::without_git();
    b.copy_bundled(&["tasks", "offline_fixtures"]);
    let served = Served::start(&b, "");
    for (symbol, id) in [("TP53", "ENSG00000141510"), ("HER2", "ENSG00000141736")] {
        let address = format!("rest.ensembl.org/xrefs/symbol/human/{symbol}?external_db=HGNC");
        assert_eq!(served.json(&address), json!([{ "id": id, "type": "gene" }]));
    }
}
