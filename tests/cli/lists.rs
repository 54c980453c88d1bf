//! Input lists as people type and save them.

use crate::support::*;

fn utf16(text: &str) -> Vec<u8> {
    "\u{feff}"
        .encode_utf16()
        .chain(text.encode_utf16())
        .flat_map(u16::to_le_bytes)
        .collect()
}

fn solve(b: &Benchmark, list: impl AsRef<[u8]>) -> Outcome {
    b.write("tasks/t/data/ids.txt", list);
    b.run("solve t -o out")
}

fn proteins() -> Benchmark {
    let b = Benchmark::with_task("uniprot-features", "", "P00001");
    b.server.world().services.proteins = ["P00001", "Q00002", "P00003"]
        .map(|accession| protein(accession, [1]))
        .into();
    b
}

fn genes() -> Benchmark {
    let b = Benchmark::with_task("entrez-gene", "", "TP53");
    b.server.world().services.genes = vec![gene(1, "TP53", ""), gene(2, "C11orf27", "")];
    b
}

#[test]
fn every_form_of_an_accession_list_gives_the_same_result() {
    let b = proteins();
    let forms = [
        "\u{feff}P00001\r\nQ00002\r\n",
        "P00001\rQ00002",
        "\n\n p00001\u{a0}\n,,\nq00002\nP00001\n",
        "# P00003 was dropped\nP00001 # kept\nQ00002\n",
        "Proteins for cycle 3, 2026-01-05\n\nP00001\nQ00002\n",
        "sep=;\nMy export\nName;Entry;Replaces\n\"a; b\";\"P00001\";P00003\nc;Q00002;\n",
        "P00001\tan enzyme\nQ00002\ta receptor\n",
        "P00001, Q00002",
        "'P00001' 'Q00002'",
        "name,accession,related\nsample #1,P00001,P00003;P00004\n\"two\nlines\",Q00002,\"open\n",
    ];
    for form in forms
        .map(|form| form.as_bytes().to_vec())
        .into_iter()
        .chain([
            utf16("P00001\r\nQ00002\r\n"),
            b"# caf\xe9\nP00001\nQ00002".into(),
        ])
    {
        solve(&b, &form).exits(0);
        assert_eq!(
            b.rows("out/features.tsv", "accession"),
            ["P00001", "Q00002"],
            "{}",
            String::from_utf8_lossy(&form)
        );
    }
}

#[test]
fn a_near_miss_is_never_taken_for_a_title() {
    let transcript = Transcript::new("solve_bad_accessions");
    let b = proteins();
    for (list, place) in [
        ("P0000\nQ00002", ":1: `P0000`"),
        ("PO0001\nQ00002", ":1: `PO0001`"),
        ("P00001-2\nQ00002", ":1: `P00001-2`"),
        ("P00001\nTP53", ":2: `TP53`"),
        ("P00001 Q0002", ":1: `Q0002`"),
        ("P53_HUMAN\nQ00002", ":1: `P53_HUMAN`"),
        ("TP53\nQ00002", ":1: `TP53`"),
        ("INS_HUMAN\nQ00002", ":1: `INS_HUMAN`"),
        ("#N/A\nQ00002", ":1: `#N/A`"),
        ("name,entry\na,b,P00001", ":2: has more cells"),
    ] {
        transcript.case(place);
        solve(&b, list).exits(2).shown_in(&transcript);
    }
    solve(&b, "Nothing yet\n").exits(2).shown_in(&transcript);
    solve(&b, b"PK\x03\x04\0\0").exits(2).shown_in(&transcript);
}

#[test]
fn every_form_of_a_symbol_list_gives_the_same_result() {
    let b = genes();
    for form in [
        "tp53\nC11ORF27\nTP53",
        "TP53, C11orf27",
        "TP53 C11orf27",
        "id,symbol,related\n#N/A,TP53,A1;B1\n2,C11orf27,A2\tB2",
        "Genes of interest\n\nid,Gene Symbol,note\n1,TP53,\"a, b\"\n2,C11orf27,",
        "gene\n\"TP53\"\nC11orf27;;",
    ] {
        solve(&b, form).exits(0);
        assert_eq!(
            b.rows("out/genes.tsv", "query gene_id"),
            ["C11orf27 2", "TP53 1"],
            "{form}"
        );
    }
}

#[test]
fn an_unclear_symbol_list_is_refused_with_the_cause() {
    let transcript = Transcript::new("solve_bad_symbols");
    let b = genes();
    solve(&b, "My genes\nTP53").exits(2).shown_in(&transcript);
    solve(&b, "TP53,kinase\nBRAF,enzyme")
        .exits(2)
        .shown_in(&transcript);
    solve(&b, "TP53\n2-Sep\n7157\n1-Mar")
        .exits(2)
        .shown_in(&transcript);
    solve(&b, "TP53\nGENE\nBRAF").exits(2).shown_in(&transcript);
}

#[test]
fn settings_as_people_save_them_give_the_same_result_or_name_the_cause() {
    let b = Benchmark::with_sites(5);
    for name in ["refresh.toml", "tasks/t/task.toml"] {
        let clean = b.read(name);
        let forms = [
            utf16(&clean.replace('\n', "\r\n")),
            clean.replace(" = ", "\u{a0}=\u{a0}").into(),
            format!("# caf\u{e9}\n\n{}", clean.replace('\n', "  # why\n\n")).into(),
            clean
                .replace('"', "'")
                .replace("uniprot-features", "UniProt-Features")
                .replace("rest.uniprot", "REST.UniProt")
                .into(),
        ];
        for form in forms {
            b.write(name, form);
            b.run("refresh --json --dry-run").verdict("unchanged");
        }
        for (form, cause) in [
            (format!("My settings\n{clean}"), ":1: is not valid TOML"),
            (clean.repeat(2), "duplicate key"),
            (clean.replace('"', "\u{201c}"), "is not valid TOML"),
            (
                clean
                    .replace("retries", "Retries")
                    .replace("input", "Input"),
                "did you mean",
            ),
        ] {
            b.write(name, form);
            b.run("refresh").exits(2).says(name).says(cause);
        }
        b.write(name, clean);
    }
}

#[test]
fn a_mistyped_project_is_named_with_its_line_and_not_skipped_as_a_title() {
    let b = Benchmark::with_task("bioproject", "", "PRJNA10O002\nPRJNA1");
    b.run("refresh").exits(2).snapshot("refresh_bad_project");
}
