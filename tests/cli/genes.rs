//! `entrez-gene`, `mygene-query` and `id-resolution`, over made-up genes.

use crate::support::services::with;
use crate::support::*;

#[test]
fn symbols_resolve_to_live_genes_and_an_official_symbol_beats_an_alias() {
    let b = Benchmark::with_task(
        "entrez-gene",
        "",
        "OWN1\nSHARED\nOLD1\nDEAD1\nMOUSE1\nTWIN\nMT-X\nDl\ndl",
    );
    b.server.world().services.genes = vec![
        gene(1, "OWN1", "SHARED"),
        gene(2, "OTHER", "OWN1, SHARED"),
        with(gene(3, "OLD1", ""), json!({ "status": 1, "currentid": 4 })),
        with(gene(4, "OLD2", ""), json!({ "status": 1, "currentid": 5 })),
        with(gene(5, "NEW", ""), json!({ "maplocation": "" })),
        with(gene(6, "DEAD1", ""), json!({ "status": 2 })),
        with(
            gene(7, "MOUSE1", ""),
            json!({ "organism": { "taxid": 10090 } }),
        ),
        gene(8, "TWIN", ""),
        with(gene(9, "TWIN", ""), json!({ "nomenclaturesymbol": "" })),
        with(gene(10, "X", ""), json!({ "nomenclaturesymbol": "MT-X" })),
        gene(11, "Dl", ""),
        gene(12, "dl", ""),
    ];
    b.refresh()
        .verdict("created")
        .snapshot("refresh_genes_not_found");
    assert_eq!(
        b.rows(
            "gold/t/genes.tsv",
            "query gene_id symbol map_location status"
        ),
        [
            "DEAD1 NA NA NA not_found",
            "Dl 11 Dl 1p1 exact",
            "MOUSE1 NA NA NA not_found",
            "MT-X 10 X 1p1 exact",
            "OLD1 5 NEW NA alias",
            "OWN1 1 OWN1 1p1 exact",
            "SHARED 1 OWN1 1p1 ambiguous",
            "SHARED 2 OTHER 1p1 ambiguous",
            "TWIN 8 TWIN 1p1 exact",
            "dl 12 dl 1p1 exact",
        ]
    );
    assert_eq!(
        b.json("gold/t/provenance.json")["releases"]["ncbi_gene"],
        "Build260101-0000m.1"
    );
}

fn twenty_genes(kind: &str) -> Benchmark {
    let b = Benchmark::with_task(
        kind,
        "",
        &(1..=20).map(|id| format!("G{id}\n")).collect::<String>(),
    );
    let mut world = b.server.world();
    for id in 1..=20 {
        world.services.genes.push(gene(id, &format!("G{id}"), ""));
        world
            .services
            .ensembl
            .insert(format!("G{id}"), format!("ENSG{id}"));
        world.services.proteins.push(with(
            protein(&format!("P{id:05}"), []),
            json!({ "genes": [{ "geneName": { "value": format!("G{id}") } }] }),
        ));
    }
    drop(world);
    b.refresh().verdict("created");
    b.server.reset();
    b
}

#[test]
fn a_gene_that_seems_to_vanish_is_asked_for_again() {
    let b = twenty_genes("entrez-gene");
    b.server.alter("esearch", 1, |_, reply| {
        Reply::ok(
            reply
                .text()
                .replace("\"7\",", "")
                .replace("\"count\":\"20\"", "\"count\":\"19\""),
        )
    });
    b.refresh().verdict("unchanged");
    assert_eq!(
        b.server.requests("esearch")[1].get("term"),
        "(\"G7\"[sym]) AND txid9606[orgn]"
    );

    b.server.reset();
    b.server.world().services.genes.remove(6);
    b.refresh().verdict("accepted").counts([1, 1, 0]);
    assert_eq!(b.server.count("esearch"), 2);
}

#[test]
fn search_results_are_paged_to_the_end() {
    let b = twenty_genes("entrez-gene");
    b.server.alter("esearch", ALWAYS, |_, reply| {
        let mut page: Value = serde_json::from_slice(&reply.body).unwrap();
        page["esearchresult"]["idlist"]
            .as_array_mut()
            .unwrap()
            .truncate(8);
        Reply::json(page)
    });
    b.refresh().verdict("unchanged");
    assert_eq!(b.server.count("esearch"), 3);
}

#[test]
fn a_symbol_with_query_syntax_stays_one_term() {
    let b = Benchmark::with_task("id-resolution", "", "G1\nG1 OR G2\nG2\"[x]\nE(spl)/m8");
    b.server.world().services.genes = vec![gene(1, "G1", ""), gene(2, "G2", "")];
    b.refresh().verdict("created");
    assert_eq!(
        b.server.requests("esearch")[0].get("term"),
        r#"("E(spl)/m8"[sym] OR "G1"[sym] OR "G1 OR G2"[sym] OR "G2  x"[sym]) AND txid9606[orgn]"#
    );
    assert_has(
        b.server.requests("uniprotkb/search")[0].get("query"),
        r#"gene_exact:"G1 OR G2" OR gene_exact:"G2\"[x]")"#,
    );
    let with_id: Vec<_> = b
        .rows("gold/t/mapping.tsv", "query id")
        .into_iter()
        .filter(|row| !row.ends_with("NA"))
        .collect();
    assert_eq!(with_id, ["G1 1"]);
}

#[test]
fn each_database_answers_for_itself() {
    let b = Benchmark::with_task("id-resolution", "", "G1\nOLD\nRNA1");
    let named = |accession, name: &str, synonym: &str| {
        with(
            protein(accession, []),
            json!({ "genes": [{ "geneName": { "value": name }, "synonyms": [{ "value": synonym }] }] }),
        )
    };
    let mut world = b.server.world();
    world.services.genes = vec![gene(1, "G1", "OLD"), gene(2, "RNA1", "")];
    world.services.ensembl.insert("G1".into(), "ENSG1".into());
    let xrefs = json!([{ "id": "LRG_1", "type": "gene" }, { "id": "ENSG1", "type": "gene" }, { "id": "ENST1", "type": "transcript" }]);
    world.services.ensembl_synonyms.insert("OLD".into(), xrefs);
    let unreviewed = with(
        named("P00004", "G1", "x"),
        json!({ "entryType": "UniProtKB unreviewed (TrEMBL)" }),
    );
    world.services.proteins = vec![
        named("P00001", "G1", "OLD"),
        named("P00002", "G1", "x"),
        named("P00003", "G3", "G1"),
        unreviewed,
    ];
    drop(world);
    b.refresh().verdict("created");
    assert_eq!(
        b.rows("gold/t/mapping.tsv", "query database id"),
        [
            "G1 ensembl ENSG1",
            "G1 entrez 1",
            "G1 uniprot P00001",
            "G1 uniprot P00002",
            "OLD ensembl ENSG1",
            "OLD entrez 1",
            "OLD uniprot P00001",
            "RNA1 ensembl NA",
            "RNA1 entrez 2",
            "RNA1 uniprot NA"
        ]
    );
    assert_eq!(
        b.json("gold/t/provenance.json")["releases"],
        json!({ "ensembl": "116", "ncbi_gene": "Build260101-0000m.1", "uniprot": "2026_04" })
    );
}

#[test]
fn a_miss_in_ensembls_batch_is_confirmed_alone_and_uniprot_is_paged() {
    let b = twenty_genes("id-resolution");
    assert_eq!(
        b.rows("gold/t/mapping.tsv", "id")
            .iter()
            .filter(|id| id.starts_with('P'))
            .count(),
        20
    );
    b.server.alter("POST rest.ensembl.org", ALWAYS, |_, reply| {
        Reply::ok(reply.text().replace("\"G7\":", "\"other\":"))
    });
    b.refresh().verdict("unchanged");
    assert_eq!(
        (
            b.server
                .count("GET rest.ensembl.org/lookup/symbol/homo_sapiens/G7"),
            b.server.count("cursor=10")
        ),
        (1, 1)
    );
}

fn mygene(hits: Vec<Value>) -> Benchmark {
    let b = Benchmark::with_task(
        "mygene-query",
        "query = \"a&b\"\ntaxon = 10090\nfields = [\"symbol\", \"ensembl.gene\"]",
        "",
    );
    b.server.world().services.mygene_hits = hits;
    b.refresh().verdict("created");
    b
}

#[test]
fn a_field_may_be_one_value_a_list_or_absent() {
    let b = mygene(vec![
        json!({ "_id": "1", "_score": 9.1, "symbol": "A\tB\n", "ensembl": { "gene": "E1" } }),
        json!({ "_id": "2", "symbol": "=SUM(A1)", "ensembl": [{ "gene": "E3" }, { "gene": ["E2", "E3"] }, {}] }),
        json!({ "_id": "ENSG9" }),
    ]);
    assert_eq!(
        b.read("gold/t/genes.tsv"),
        "gene_id\tsymbol\tensembl.gene\n1\tA B\tE1\n2\t'=SUM(A1)\tE2|E3\nENSG9\tNA\tNA\n"
    );
    let request = &b.server.requests("v3/query")[0];
    assert_eq!((request.get("q"), request.get("species")), ("a&b", "10090"));
}

#[test]
fn a_lost_page_restarts_the_scroll_and_a_loss_repeats_the_query() {
    let b = mygene(
        (0..2500)
            .map(|id| json!({ "_id": id.to_string(), "symbol": "S" }))
            .collect(),
    );
    assert_eq!(b.rows("gold/t/genes.tsv", "gene_id").len(), 2500);
    b.server.reset();
    b.server.answer("scroll_id", 1, Reply::new(503, ""));
    b.refresh().verdict("unchanged");
    assert_eq!(b.server.count("fetch_all"), 2);

    b.server.reset();
    b.server.alter("fetch_all", 1, |_, reply| {
        Reply::ok(reply.text().replacen(",\"symbol\":\"S\"", "", 1))
    });
    b.refresh().verdict("unchanged");
    assert_eq!(b.server.count("fetch_all"), 2);
}

#[test]
fn a_service_that_never_says_the_same_twice_fails_the_task() {
    let b = mygene((0..50).map(|id| json!({ "_id": id.to_string() })).collect());
    let mut turn = 0;
    b.server.alter("fetch_all", ALWAYS, move |_, reply| {
        turn += 1;
        Reply::ok(
            reply
                .text()
                .replace(&format!("{{\"_id\":\"{turn}\"}},"), "")
                .replace("\"total\":50", "\"total\":49"),
        )
    });
    b.refresh()
        .verdict("failed")
        .snapshot("refresh_unsteady_service");
}

#[test]
fn a_locus_name_finds_its_protein_and_any_spelling_of_the_organism_its_fixtures() {
    let b = Benchmark::with_task("id-resolution", "taxon = 559292", "YAL001C\nFUN24");
    let names = json!([{ "orderedLocusNames": [{ "value": "YAL001C" }], "orfNames": [{ "value": "FUN24" }] }]);
    let mut world = b.server.world();
    world.services.proteins = vec![with(
        protein("P00001", []),
        json!({ "genes": names, "organism": { "taxonId": 559_292 } }),
    )];
    world
        .services
        .ensembl
        .insert("YAL001C".into(), "MADEUP1".into());
    drop(world);
    b.run("refresh --json --fixtures").verdict("created");
    let rows = b.rows("gold/t/mapping.tsv", "query database id");
    assert!(
        ["FUN24", "YAL001C"]
            .iter()
            .all(|name| rows.contains(&format!("{name} uniprot P00001"))),
        "{rows:?}"
    );
    let served = Served::start(&b, "");
    for species in ["saccharomyces_cerevisiae", "559292"] {
        assert_eq!(
            served.json(&format!("rest.ensembl.org/lookup/symbol/{species}/YAL001C"))["id"],
            "MADEUP1"
        );
    }
}
