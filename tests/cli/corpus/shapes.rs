//! Real records go through `refresh --fixtures`, and our answers are held against the real ones.

use std::collections::BTreeSet;

use quick_xml::events::Event;

use super::{named, recorded, text};
use crate::support::served::EUTILS;
use crate::support::*;

fn record(b: &Benchmark) -> Served {
    b.run("refresh --fixtures --json").verdict("created");
    Served::start(b, "")
}

/// Every path to a value, with the value's type.
fn shape(value: &Value) -> BTreeSet<String> {
    let below = |key: &str, value| {
        shape(value)
            .into_iter()
            .map(|rest| format!("{key}/{rest}"))
            .collect::<Vec<_>>()
    };
    match value {
        Value::Object(members) => members
            .iter()
            .flat_map(|(key, value)| below(key, value))
            .chain(["object".into()])
            .collect(),
        Value::Array(items) => items
            .iter()
            .flat_map(|item| below("*", item))
            .chain(["array".into()])
            .collect(),
        Value::String(_) => ["string".into()].into(),
        Value::Number(_) => ["number".into()].into(),
        other => [other.to_string()].into(),
    }
}

/// The doctype, and the paths of the elements in the order in which each first comes.
fn outline(xml: &str) -> Vec<String> {
    let (mut reader, mut path, mut seen) =
        (quick_xml::Reader::from_str(xml), Vec::new(), Vec::new());
    reader.config_mut().expand_empty_elements = true;
    seen.extend(
        xml.lines()
            .find(|line| line.starts_with("<!DOCTYPE"))
            .map(String::from),
    );
    loop {
        match reader.read_event().unwrap() {
            Event::Start(element) => {
                path.push(format!("{:?}", element.name()));
                seen.extend(Some(path.join("/")).filter(|path| !seen.contains(path)));
            }
            Event::End(_) => drop(path.pop()),
            Event::Eof => return seen,
            _ => {}
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn genes_are_answered_as_ncbi_answers() {
    let b = Benchmark::with_task("entrez-gene", "", "LMP10\nCDDG1");
    let real = recorded("entrez-gene/esummary_LMP10_live_replaced_mouse.json");
    b.server.world().services.genes = ["5699", "8138", "19171"]
        .map(|id| real["result"][id].clone())
        .into();
    b.server.world().services.genes[2]["otheraliases"] = "Mecl-1, Mecl1, LMP10".into();
    let served = record(&b);
    let ask = |request: &str| served.text(&format!("{EUTILS}/{request}&db=gene"));
    let ask_json = |request: &str| served.json(&format!("{EUTILS}/{request}&db=gene&retmode=json"));
    let ours = ask_json("esummary.fcgi?id=5699,8138,19171");
    assert!(shape(&ours) == shape(&real) && ours["result"]["5699"] == real["result"]["5699"]);
    for (term, name) in [
        ("LMP10", "esearch_alias_LMP10"),
        ("5699[UID]&usehistory=y", "esearch_usehistory"),
    ] {
        assert_eq!(
            shape(&ask_json(&format!("esearch.fcgi?term={term}"))),
            shape(&recorded(&format!("entrez-gene/{name}.json")))
        );
    }
    let miss = "esearch.fcgi?term=CDDG1[sym] AND human[orgn]";
    assert_eq!(
        shape(&ask_json(miss)),
        shape(&recorded("entrez-gene/esearch_no_hits.json"))
    );
    assert_eq!(
        outline(&ask(miss)),
        outline(&text("entrez-gene/esearch_no_hits.xml"))
    );
    assert_eq!(
        outline(&ask("esearch.fcgi?term=LMP10")),
        outline(&text("entrez-gene/esearch_alias_LMP10.xml"))
    );
    assert_eq!(
        outline(&ask("esummary.fcgi?id=5699")),
        outline(&text("entrez-gene/esummary_human_145389.xml"))
    );
    let report =
        ask("efetch.fcgi?retmode=json&id=19171,5699,8138").replace(", LMP10\nOther D", "\nOther D");
    assert_eq!(
        report,
        text("entrez-gene/efetch_LMP10_retmode_json_gives_text.txt")
    );
}

#[test]
#[ignore = "needs the corpus"]
fn mygene_is_answered_as_it_answers() {
    let b = Benchmark::with_task(
        "mygene-query",
        "query = \"symbol:BRCA1\"\nfields = [\"symbol\"]",
        "",
    );
    let real = recorded("mygene/query_symbol_BRCA1.json");
    b.server.world().services.mygene_hits = real["hits"].as_array().unwrap().clone();
    let served = record(&b);
    let query = "mygene.info/v3/query?species=human&fields=all&q=symbol:\"BRCA1\"";
    assert_eq!(shape(&served.json(query)), shape(&real));
    assert_eq!(
        served.json(&format!("{query} AND type_of_gene:pseudo")),
        recorded("mygene/query_no_hits.json")
    );
    let real = recorded("mygene/post_query_notfound.json");
    let ours = served.post(
        "mygene.info/v3/query",
        "q=672&fields=name,symbol,ensembl.gene,entrezgene,summary,type_of_gene",
    );
    assert!(
        shape(&ours).is_subset(&shape(&real)) && ours[0]["ensembl"]["gene"] == "ENSG00000012048",
        "{ours}"
    );
}

#[test]
#[ignore = "needs the corpus"]
fn uniprot_is_answered_as_it_answers() {
    let entries: Vec<Value> = named("uniprot", "entry_", ".json")
        .iter()
        .map(|name| recorded(name))
        .collect();
    let accessions: Vec<&str> = entries
        .iter()
        .map(|entry| entry["primaryAccession"].as_str().unwrap())
        .collect();
    let b = Benchmark::with_task("uniprot-features", "", &accessions.join("\n"));
    b.server.world().services.proteins = entries.clone();
    let served = record(&b);
    for (accession, entry) in accessions.iter().zip(&entries) {
        assert_eq!(
            served.json(&format!("rest.uniprot.org/uniprotkb/{accession}")),
            *entry
        );
    }
    let header = |table: String| table.lines().next().unwrap().to_owned();
    let columns = "format=tsv&fields=accession,id,gene_primary";
    let table = served.text(&format!(
        "rest.uniprot.org/uniprotkb/search?query=P30542&{columns}"
    ));
    assert_eq!(
        table,
        header(text("uniprot/search_FUBP3_page1.tsv")) + "\nP30542\tAA1R_HUMAN\tADORA1\n"
    );
    assert_eq!(
        served.json("rest.uniprot.org/uniprotkb/stream?query=P30542 reviewed:false"),
        recorded("uniprot/stream_no_hits.json")
    );
    let results = |to: &str, path: &str, parameters: &str| {
        let job = served.post(
            "rest.uniprot.org/idmapping/run",
            &format!("from=UniProtKB_AC-ID&to={to}&ids=P30542"),
        );
        assert_eq!(shape(&job), shape(&recorded("uniprot/idmapping_run.json")));
        served.text(&format!(
            "rest.uniprot.org/idmapping/{path}/{}?{parameters}",
            job["jobId"].as_str().unwrap()
        ))
    };
    assert_eq!(
        header(results("UniProtKB", "uniprotkb/results", columns)),
        header(text("uniprot/idmapping_results_page1.tsv"))
    );
    let to_ensembl = results("Ensembl", "results", "format=tsv");
    assert!(to_ensembl.starts_with(
        &(header(text("uniprot/idmapping_results_to_ensembl.tsv")) + "\nP30542\tENSG00000163485")
    ));
    assert_has(
        &served.text("rest.uniprot.org/uniprotkb/Q70US9.tsv?fields=ft_chain,ft_domain"),
        " <1..",
    );
}

#[test]
#[ignore = "needs the corpus"]
fn ensembl_is_answered_as_it_answers() {
    let b = Benchmark::with_task("id-resolution", "", "BRCA2\nGAGE2B");
    let gene = recorded("ensembl/lookup_symbol_BRCA2.json");
    b.server.answer(
        "POST rest.ensembl.org/lookup/symbol",
        1,
        Reply::json(json!({ "BRCA2": gene })),
    );
    b.server.answer(
        "xrefs/symbol/homo_sapiens/GAGE2B",
        ALWAYS,
        super::replay("ensembl/xrefs_symbol_GAGE2B.json"),
    );
    b.server.answer(
        "lookup/id/ENSG00000189064",
        1,
        super::replay("ensembl/lookup_id_ENSG00000189064.json"),
    );
    b.server.answer(
        "xrefs/id/ENSG00000189064",
        1,
        super::replay("ensembl/xrefs_id_ENSG00000189064.json"),
    );
    let served = record(&b);
    let ask = |path: &str| {
        serde_json::from_slice::<Value>(&served.get(&format!("rest.ensembl.org/{path}")).body)
            .unwrap()
    };
    assert_eq!(ask("lookup/symbol/homo_sapiens/BRCA2"), gene);
    for (path, name) in [
        (
            "lookup/symbol/homo_sapiens/GAGE2B",
            "error_400_symbol_GAGE2B",
        ),
        ("lookup/id/ENSG00000189064", "lookup_id_ENSG00000189064"),
        ("info/data", "info_data"),
    ] {
        assert_eq!(
            ask(&format!("{path}?content-type=application/json")),
            recorded(&format!("ensembl/{name}.json"))
        );
    }
    assert_eq!(
        shape(&ask("xrefs/symbol/human/GAGE2B")),
        shape(&recorded("ensembl/xrefs_symbol_GAGE2B.json"))
    );
    assert_eq!(
        shape(&ask("xrefs/id/ENSG00000189064")),
        shape(&recorded("ensembl/xrefs_id_ENSG00000189064.json"))
    );
    let posted = served.post(
        "rest.ensembl.org/lookup/symbol/human",
        r#"{"symbols": ["BRCA2", "GAGE2B"]}"#,
    );
    let real = recorded("ensembl/lookup_symbol_post_unknown_omitted.json");
    assert!(
        posted
            .as_object()
            .unwrap()
            .keys()
            .eq(real.as_object().unwrap().keys())
    );
    assert_eq!(posted["BRCA2"]["species"], real["BRCA2"]["species"]);
}

#[test]
#[ignore = "needs the corpus"]
fn runs_are_answered_as_the_archives_answer() {
    let b = Benchmark::with_task("bioproject", "", "PRJNA1");
    b.set_runs([Run::paired(1, "PRJNA1", 5)]);
    let served = record(&b);
    let ask = |request: &str| served.text(&format!("{EUTILS}/{request}&db=sra"));
    let search = served.json(&format!(
        "{EUTILS}/esearch.fcgi?db=sra&term=PRJNA1&retmode=json"
    ));
    assert!(
        shape(&search).is_subset(&shape(&recorded("ncbi/esearch_sra_usehistory.json"))),
        "{search}"
    );
    let first_line = |text: String| text.lines().next().unwrap().to_owned();
    assert_eq!(
        first_line(ask("efetch.fcgi?id=SRR000001&rettype=runinfo")),
        first_line(text("ncbi/runinfo_SRX26261721.csv"))
    );
    let (ours, real) = (
        outline(&ask("efetch.fcgi?id=1&rettype=runinfo&retmode=xml")),
        outline(&text("ncbi/runinfo_2016_SRR3001915.xml")),
    );
    assert!(ours.len() > 20 && ours[..3] == real[..3], "{ours:?}");
    assert_eq!(
        outline(&ask("efetch.fcgi?id=1"))[..3],
        outline(&text("ncbi/efetch_SRX26261721.xml"))[..3]
    );
    let header = first_line(text("ena/filereport_SRR8426358_pair.tsv"));
    let fields = header
        .split('\t')
        .filter(|field| field.starts_with("fastq_"))
        .collect::<Vec<_>>()
        .join(",");
    let report = served
        .text(&format!("www.ebi.ac.uk/ena/portal/api/filereport?accession=SRR000001&result=read_run&fields={fields}"));
    assert_eq!(
        first_line(report),
        format!("run_accession\t{}", fields.replace(',', "\t"))
    );
}
