//! The causes given for real drift.

use super::*;
use crate::review_causes::causes;
use crate::support::*;

#[test]
#[ignore = "needs the corpus"]
fn the_first_lines_tell_what_happened_to_p0dtr4() {
    let b = Benchmark::with_task("uniprot-features", "", "P0DTR4");
    for date in ["2021-10-15", "2022-08-02"] {
        b.server.world().services.proteins =
            vec![recorded(&format!("drift/uniprot_P0DTR4.{date}.json"))];
        b.refresh();
    }
    let top = b
        .run("review")
        .exits(3)
        .stdout
        .lines()
        .take(8)
        .collect::<Vec<_>>()
        .join("\n");
    [
        "`Metal binding` became `Binding site`",
        "positions did not move",
        "100% of the change",
        "still passes",
    ]
    .iter()
    .for_each(|part| assert_has(&top, part));
}

#[test]
#[ignore = "needs the corpus"]
fn the_mygene_series_get_their_causes() {
    for (fields, from, to, expected) in [
        (
            "uniprot.TrEMBL, genomic_pos.end",
            "BRAF.2026-06",
            "BRAF.2026-08",
            [
                "`uniprot.TrEMBL` gained 6 values",
                "`genomic_pos.end` shifted by +223",
            ],
        ),
        (
            "ensembl.gene, genomic_pos.chr",
            "MIR5699.2018-04",
            "MIR5699.2018-06",
            ["`ensembl.gene` went empty", "`genomic_pos.chr` went empty"],
        ),
        (
            "ensembl.gene, entrezgene",
            "MIR5699.2018-06",
            "MIR5699.2019-02",
            [
                "`ensembl.gene` has a value in 1 row where it was empty",
                "still passes",
            ],
        ),
    ] {
        let b = Benchmark::with_task(
            "mygene-query",
            &format!("query = \"q\"\nfields = \"symbol, {fields}\""),
            "",
        );
        for name in [from, to] {
            b.server.reset();
            b.server.answer(
                "v3/query",
                ALWAYS,
                replay(&format!("drift/mygene_{name}.json")),
            );
            b.refresh();
        }
        b.run("review").exits(3).says(expected[0]).says(expected[1]);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_ncbi_series_shows_tp53s_new_alias() {
    let b = Benchmark::with_task("entrez-gene", "", "TP53 BMFS5");
    let serve = |date| {
        b.server.world().services.genes = vec![
            recorded(&format!("drift/entrez_esummary_7157.{date}.json"))["result"]["7157"].clone(),
        ]
    };
    serve("2018-11");
    b.refresh().verdict("created");
    serve("2023-05");
    assert_eq!(causes(&b), ["genes_found 100"]);
    b.run("review").says("BMFS5 (now 7157, TP53)");
}
