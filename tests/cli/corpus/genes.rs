use super::*;
use crate::support::*;

fn summaries(names: &[&str]) -> Vec<Value> {
    let records = names
        .iter()
        .flat_map(|name| recorded(name)["result"].as_object().unwrap().clone());
    records
        .filter(|(key, _)| key != "uids")
        .map(|(_, record)| record)
        .collect()
}

#[test]
#[ignore = "needs the corpus"]
fn recorded_summaries_give_live_human_genes() {
    let b = Benchmark::with_task(
        "entrez-gene",
        "",
        "LMP10\nC11orf27\nLOC94589\nLOC167411\nTP53",
    );
    b.server.world().services.genes = summaries(&[
        "entrez-gene/esummary_LMP10_live_replaced_mouse.json",
        "entrez-gene/esummary_replaced_human.json",
        "entrez-gene/esummary_discontinued_94589.json",
        "entrez-gene/esummary_mixed_discontinued.json",
        "drift/entrez_esummary_7157.2018-11.json",
    ]);
    assert_eq!(b.refresh().verdict("created").json()["commit"], b.head());
    assert_eq!(
        b.rows(
            "gold/t/genes.tsv",
            "query gene_id symbol chromosome map_location status"
        ),
        [
            "C11orf27 642623 UBTFL1 11 11q14.3 alias",
            "LMP10 5699 PSMB10 16 16q22.1 alias",
            "LOC167411 NA NA NA NA not_found",
            "LOC94589 NA NA NA NA not_found",
            "TP53 7157 TP53 17 17p13.1 exact"
        ]
    );
    // A new alias and moved coordinates are not in the gold.
    *b.server.world().services.genes.last_mut().unwrap() =
        summaries(&["drift/entrez_esummary_7157.2023-05.json"]).remove(0);
    b.refresh().verdict("unchanged");
}

#[test]
#[ignore = "needs the corpus"]
fn a_recorded_search_and_its_summaries_are_read_as_they_came() {
    let b = Benchmark::with_task("entrez-gene", "taxon = 9606", "LMP10");
    b.server.answer(
        "esearch",
        ALWAYS,
        replay("entrez-gene/esearch_alias_LMP10.json"),
    );
    b.server.answer(
        "esummary",
        ALWAYS,
        replay("entrez-gene/esummary_LMP10_live_replaced_mouse.json"),
    );
    b.refresh().verdict("created");
    assert_eq!(
        b.rows("gold/t/genes.tsv", "gene_id description"),
        ["5699 proteasome 20S subunit beta 10"]
    );
}

#[test]
#[ignore = "needs the corpus"]
fn recorded_misses_and_errors_of_ncbi_gene_are_told_apart() {
    for (symbol, utility, name, status, cause) in [
        (
            "CDDG1",
            "esearch",
            "esearch_no_hits.json",
            200,
            "has none of the symbols",
        ),
        (
            "AC018712.2",
            "esearch",
            "esearch_no_hits_with_organism.json",
            200,
            "has none of the symbols",
        ),
        (
            "RP11-17A4.3",
            "esearch",
            "esearch_unknown_phrase_dropped.json",
            200,
            "has none of the symbols",
        ),
        (
            "G1",
            "esearch",
            "esearch_unknown_phrase_dropped.json",
            200,
            "20 of its 357 ids",
        ),
        (
            "G1",
            "esearch",
            "esearch_by_ensembl_id.json",
            200,
            "no summary for gene 60493",
        ),
        (
            "G1",
            "esearch",
            "esearch_usehistory.json",
            200,
            "no summary for gene 118502329",
        ),
        (
            "G1",
            "esearch",
            "error_429_rate_limit.json",
            429,
            "API rate limit exceeded (tried 3 times)",
        ),
        (
            "G1",
            "esummary",
            "error_too_many_uids.json",
            200,
            "Too many UIDs",
        ),
        (
            "G1",
            "esummary",
            "esummary_empty_id_list.json",
            200,
            "Empty id list",
        ),
        (
            "G1",
            "esummary",
            "esummary_invalid_uid.json",
            200,
            "Invalid uid",
        ),
        (
            "G1",
            "esummary",
            "esummary_invalid_uid.xml",
            200,
            "Invalid uid",
        ),
        (
            "G1",
            "esummary",
            "esummary_error_no_id.xml",
            200,
            "Neither query_key nor id",
        ),
        (
            "G1",
            "esummary",
            "esummary_unknown_uid.json",
            200,
            "no summary for gene 100134859",
        ),
        (
            "G2",
            "esummary",
            "esummary_duplicate_uids.json",
            200,
            "no summary for gene 605921",
        ),
    ] {
        let b = Benchmark::with_task("entrez-gene", "", symbol);
        b.server.world().services.genes = vec![gene(100134859, "G1", ""), gene(605921, "G2", "")];
        b.server.answer(
            utility,
            ALWAYS,
            Reply::new(status, bytes(&format!("entrez-gene/{name}"))),
        );
        assert!(!b.refresh().fails_with(cause).stdout.contains("192.0.2.1"));
    }
}

fn mygene(fields: &str, name: &str) -> (Benchmark, Outcome) {
    let b = Benchmark::with_task(
        "mygene-query",
        &format!("query = \"q\"\nfields = {fields}"),
        "",
    );
    b.server.answer("v3/query", ALWAYS, replay(name));
    let outcome = b.refresh();
    (b, outcome)
}

#[test]
#[ignore = "needs the corpus"]
fn recorded_mygene_queries_give_their_fields() {
    for (name, row) in [
        (
            "query_symbol_BRCA1.json",
            "672 BRCA1 ENSG00000012048 P38398 -1",
        ),
        (
            "query_symbol_CD274.json",
            "29126 CD274 ENSG00000120217 Q9NZQ7 1",
        ),
        (
            "query_symbol_EGFR.json",
            "1956 EGFR ENSG00000146648 P00533 1",
        ),
        ("query_alias_PD-L1.json", "29126 CD274 NA Q9NZQ7 NA"),
    ] {
        let (b, outcome) = mygene(
            "\"symbol, ensembl.gene, uniprot.Swiss-Prot, genomic_pos.strand\"",
            &format!("mygene/{name}"),
        );
        assert_eq!(outcome.verdict("created").json()["commit"], b.head());
        assert_eq!(
            b.rows(
                "gold/t/genes.tsv",
                "gene_id symbol ensembl.gene uniprot.Swiss-Prot genomic_pos.strand"
            ),
            [row]
        );
    }
    mygene("[\"symbol\"]", "mygene/query_EGFR_3_of_75.json")
        .1
        .fails_with("after 3 of 75 genes");
    mygene("[\"symbol\"]", "mygene/query_no_hits.json")
        .1
        .fails_with("the result is empty");
}

#[test]
#[ignore = "needs the corpus"]
fn recorded_mygene_drift_is_seen_and_its_noise_is_not() {
    for (fields, from, to, verdict) in [
        (
            "[\"symbol\", \"ensembl.gene\", \"uniprot.Swiss-Prot\"]",
            "BRAF.2026-06",
            "BRAF.2026-08",
            "unchanged",
        ),
        (
            "[\"uniprot.TrEMBL\"]",
            "BRAF.2026-06",
            "BRAF.2026-08",
            "review",
        ),
        (
            "[\"entrezgene\", \"ensembl.gene\"]",
            "MIR5699.2018-04",
            "MIR5699.2019-02",
            "unchanged",
        ),
        (
            "[\"ensembl.gene\"]",
            "MIR5699.2018-04",
            "MIR5699.2018-06",
            "review",
        ),
    ] {
        let (b, created) = mygene(fields, &format!("drift/mygene_{from}.json"));
        created.verdict("created");
        b.server.reset();
        b.server.answer(
            "v3/query",
            ALWAYS,
            replay(&format!("drift/mygene_{to}.json")),
        );
        b.refresh().verdict(verdict);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn recorded_answers_of_three_databases_resolve() {
    let b = Benchmark::with_task(
        "id-resolution",
        "",
        "BRCA2\nGAGE2B\nBR\nLMP10\nZNF462\nFANCD1\nSINGLY",
    );
    b.server.world().services.genes =
        summaries(&["entrez-gene/esummary_LMP10_live_replaced_mouse.json"]);
    let refusal = |name| Reply::new(400, bytes(name));
    for (pattern, reply) in [
        (
            "POST rest.ensembl.org",
            replay("ensembl/lookup_symbol_post_unknown_omitted.json"),
        ),
        (
            "lookup/symbol/homo_sapiens/GAGE2B",
            refusal("ensembl/error_400_symbol_GAGE2B.json"),
        ),
        (
            "lookup/symbol/homo_sapiens/SINGLY",
            replay("ensembl/lookup_symbol_BRCA2.json"),
        ),
        (
            "lookup/symbol",
            refusal("ensembl/error_400_symbol_with_ratelimit_headers.json"),
        ),
        (
            "xrefs/symbol/homo_sapiens/GAGE2B",
            replay("ensembl/xrefs_symbol_GAGE2B.json"),
        ),
        (
            "xrefs/symbol/homo_sapiens/FANCD1",
            replay("ensembl/xrefs_symbol_BRCA2_2013.json"),
        ),
        ("xrefs/symbol", replay("ensembl/xrefs_symbol_no_hits.json")),
        ("info/data", replay("ensembl/info_data.json")),
        (
            "uniprotkb/search & ZNF462",
            replay("uniprot/search_two_hits_selected_fields.json"),
        ),
        ("uniprotkb/search", replay("uniprot/stream_no_hits.json")),
    ] {
        b.server.answer(pattern, ALWAYS, reply);
    }
    assert_eq!(b.refresh().verdict("created").json()["commit"], b.head());
    let (missing, found): (Vec<_>, Vec<_>) = b
        .rows("gold/t/mapping.tsv", "query database id")
        .into_iter()
        .partition(|row| row.ends_with(" NA"));
    assert_eq!(
        found,
        [
            "BRCA2 ensembl ENSG00000139618",
            "FANCD1 ensembl ENSG00000139618",
            "GAGE2B ensembl ENSG00000189064",
            "LMP10 entrez 5699",
            "SINGLY ensembl ENSG00000139618",
            "ZNF462 uniprot Q96JM2"
        ]
    );
    assert_eq!(missing.len(), 7 * 3 - found.len());
}

#[test]
#[ignore = "needs the corpus"]
fn mygenes_own_server_code_is_understood() {
    let b = Benchmark::with_task("mygene-query", "query = \"x\"\nfields = [\"symbol\"]", "");
    let rejection = Reply::new(400, bytes("faults/biothings_bad_query_400.json"));
    b.server.answer("v3/query", 1, rejection);
    b.refresh()
        .fails_with("Failed to parse query [symbol:BAD(]");
    assert_eq!(b.server.count(""), 1);

    // With more hits than its first page holds, the server's warning leads to `search_after`.
    let mut first = recorded("faults/biothings_scroll_first.json");
    let mut world = b.server.world();
    world.services.mygene_hits = first["hits"].as_array().unwrap().clone();
    world.services.has_search_after = true;
    drop(world);
    first["hits"].as_array_mut().unwrap().pop();
    b.server.answer("fetch_all", 1, Reply::json(first));
    b.refresh().verdict("created");
    assert_eq!(b.rows("gold/t/genes.tsv", "symbol"), ["G1", "G2"]);
    assert_eq!(b.server.count("scroll_id"), 0);
}

#[test]
#[ignore = "needs the corpus"]
fn a_recorded_list_of_ignored_words_names_the_symbol() {
    let b = Benchmark::with_task("entrez-gene", "", "G1\nDUE");
    b.server.world().services.genes = vec![gene(1, "G1", "")];
    let ignored = replay("faults/esearch_gene_phrasesignored.json");
    b.server.answer("DUE", ALWAYS, ignored);
    b.refresh().verdict("created").says("NCBI ignored `DUE`");
}
