//! What `fixtures serve` answers from the bundled fixtures, and what it refuses.

use std::io::{Read, Write};

use crate::support::served::EUTILS;
use crate::support::*;

const MYGENE: &str = "mygene.info/v3";
const UNIPROT: &str = "rest.uniprot.org/uniprotkb";
const REPORT: &str = "www.ebi.ac.uk/ena/portal/api/filereport?result=read_run";

fn bundled() -> (Benchmark, Served) {
    let b = Benchmark::without_git();
    b.copy_bundled(&["tasks", "offline_fixtures"]);
    let served = Served::start(&b, "--misses misses.jsonl");
    (b, served)
}

fn gene_ids(served: &Served, term: &str) -> Value {
    served.json(&format!(
        "{EUTILS}/esearch.fcgi?db=gene&retmode=json&term={term}"
    ))["esearchresult"]["idlist"]
        .clone()
}

#[test]
fn a_gene_is_found_by_the_usual_spellings() {
    let (_b, served) = bundled();
    for term in [
        "TP53[sym] AND human[orgn]",
        "tp53[Gene Name] AND Homo sapiens[Organism]",
        "(\"Homo sapiens\"[ORGN]) AND (\"TP53\"[GENE]) AND alive[prop]",
        "TP53 [PREF] txid9606[Organism:exp]",
        "TP53[sym] OR BRCA1[sym] AND 9606[tid] NOT 672[uid]",
        "7157[uid]",
        "TP53[sym] AND Homo sapiens",
        "TP53[sym] AND \"Homo sapiens\"[porgn:__txid9606]",
    ] {
        assert_eq!(gene_ids(&served, term), json!(["7157"]), "{term}");
    }
    assert_eq!(
        gene_ids(&served, "LMP10[sym] AND human[orgn]"),
        json!(["5699"])
    );
    assert_eq!(gene_ids(&served, "LMP10[pref] AND human[orgn]"), json!([]));
    assert_eq!(served.stop()["misses"], json!([]));
}

#[test]
fn a_history_handle_works_with_another_server() {
    let (b, first) = bundled();
    let search = "db=gene&usehistory=y&retmode=json&retmax=0&api_key=x&tool=y&email=z";
    let found = first.post(
        &format!("{EUTILS}/esearch.fcgi"),
        &format!("{search}&term=(TP53[sym] OR MYC[sym]) AND human[orgn]"),
    );
    let handle = format!(
        "db=gene&query_key=1&WebEnv={}",
        found["esearchresult"]["webenv"].as_str().unwrap()
    );
    let second = Served::start(&b, "");
    assert_eq!(
        second.text(&format!(
            "{EUTILS}/efetch.fcgi?{handle}&rettype=uilist&retmode=text"
        )),
        "4609\n7157\n"
    );
    assert_eq!(
        second.json(&format!(
            "{EUTILS}/esummary.fcgi?{handle}&retmode=json&retstart=1"
        ))["result"]["uids"],
        json!(["7157"])
    );
    assert_eq!(
        gene_ids(
            &second,
            &format!("%231 NOT MYC[sym]&{}", handle.replace("query_key=1&", ""))
        ),
        json!(["7157"])
    );
    second.refuses(
        &format!("{EUTILS}/esummary.fcgi?db=gene&query_key=1&WebEnv=MCID_1"),
        400,
        "not given out",
    );
}

#[test]
fn recorded_misses_are_answered_as_the_services_answer_them() {
    let (_b, served) = bundled();
    assert_eq!(
        gene_ids(&served, "NOTAGENE1[sym] AND human[orgn]"),
        json!([])
    );
    served.refuses(
        "rest.ensembl.org/lookup/symbol/human/NOTAGENE1",
        400,
        "No valid lookup found for symbol NOTAGENE1",
    );
    let found = served.post(
        "rest.ensembl.org/lookup/symbol/human",
        r#"{"symbols": ["NOTAGENE1", "myc"]}"#,
    );
    assert_eq!(Vec::from_iter(found.as_object().unwrap().keys()), ["myc"]);
    let query = "gene_exact:XIST AND organism_id:9606 AND reviewed:true";
    assert_eq!(
        served.json(&format!("{UNIPROT}/search?query={query}")),
        json!({ "results": [] })
    );
    for query in [
        "gene:XIST AND organism_id:9606 AND reviewed:true",
        "gene:NOTAGENE1 AND organism_id:9606",
    ] {
        assert_eq!(
            served.json(&format!("{UNIPROT}/search?query={query}")),
            json!({ "results": [] })
        );
    }
    assert_eq!(served.stop()["missed"], 0);
}

#[test]
fn what_was_not_recorded_is_an_error_that_names_it_and_is_counted() {
    let (b, served) = bundled();
    let search = format!("{EUTILS}/esearch.fcgi?db=gene&api_key=SECRET&term=");
    let gaps = [
        (format!("{search}SOX2[sym] AND human[orgn]"), "SOX2"),
        (
            format!("{search}(TP53[sym] OR SOX2[sym]) AND human[orgn]"),
            "SOX2",
        ),
        (format!("{search}TP53[sym] AND mouse[orgn]"), "10090"),
        (
            format!("{search}TP53[sym] AND human[orgn] AND 17[chr]"),
            "chr",
        ),
        (format!("{search}TP5*[sym] AND human[orgn]"), "TP5*"),
        (
            format!("{search}TP53[sym] AND human[orgn] AND tumor"),
            "tumor",
        ),
        (
            format!("{search}7157[uid] AND txid40674[orgn]"),
            "within 40674",
        ),
        (
            format!(
                "{MYGENE}/query?q=symbol:CDK* AND type_of_gene:protein-coding NOT inhibitor&species=human"
            ),
            "inhibitor",
        ),
        (
            format!(
                "{MYGENE}/query?q=symbol:CDK* AND type_of_gene:protein-coding AND symbol:CDK2~1&species=human"
            ),
            "cdk2~1",
        ),
        (
            format!("{UNIPROT}/search?query=accession:P04637 AND tumor"),
            "tumor",
        ),
        (
            format!("{UNIPROT}/P04637.gff"),
            "`features` of the entry P04637",
        ),
        (format!("{UNIPROT}/P04637?fields=xref_bogus"), "xref_bogus"),
        (
            format!("{EUTILS}/esearch.fcgi?db=sra&term=PRJNA1354216[BioSample]"),
            "biosample",
        ),
        (format!("{search}human[orgn]"), "human"),
        (format!("{search}7157[uid]&mindate=2020"), "mindate"),
        (
            format!("{EUTILS}/esummary.fcgi?db=gene&id=7157,1"),
            "gene 1",
        ),
        (
            format!("{EUTILS}/efetch.fcgi?db=gene&id=7157&retmode=xml"),
            "record_gene_xml",
        ),
        (format!("{EUTILS}/esearch.fcgi?db=pubmed&term=x"), "pubmed"),
        (
            format!("{EUTILS}/esearch.fcgi?db=sra&term=PRJNA1"),
            "PRJNA1",
        ),
        (
            format!("{MYGENE}/query?q=symbol:TP53&species=human"),
            "TP53",
        ),
        (format!("{MYGENE}/query?q=symbol:C*&species=human"), "C*"),
        (
            format!("{MYGENE}/query?q=symbol:CDK* AND type_of_gene:pseudo&species=human"),
            "CDK*",
        ),
        (
            format!("{MYGENE}/query?q=symbol:CDK2&species=mouse"),
            "CDK2",
        ),
        (format!("{MYGENE}/gene/7157"), "7157"),
        (format!("{UNIPROT}/P99999"), "P99999"),
        (
            format!("{UNIPROT}/accessions?accessions=P05067,P99999"),
            "P99999",
        ),
        (
            format!("{UNIPROT}/search?query=gene_exact:XIST AND organism_id:9606"),
            "unreviewed",
        ),
        (
            format!("{UNIPROT}/P05067.tsv?fields=cc_function"),
            "cc_function",
        ),
        ("rest.ensembl.org/lookup/symbol/human/SOX2".into(), "SOX2"),
        (
            "rest.ensembl.org/lookup/symbol/human/MYC?expand=1".into(),
            "expand",
        ),
        (format!("{REPORT}&accession=PRJNA1"), "PRJNA1"),
        (
            format!("{REPORT}&accession=PRJNA1354216&fields=altitude"),
            "altitude",
        ),
        (
            "example.org/anything?api_key=SECRET".into(),
            "example.org/anything",
        ),
    ];
    gaps.iter()
        .for_each(|(address, what)| served.refuses(address, 422, what));
    let end = served.stop();
    assert_eq!(
        (&end["missed"], b.read("misses.jsonl").lines().count()),
        (&json!(gaps.len()), gaps.len())
    );
    assert!(!(end.to_string() + &b.read("misses.jsonl")).contains("SECRET"));
}

#[test]
fn an_answer_that_the_service_might_add_to_is_listed_and_never_made_into_gold() {
    let (b, served) = bundled();
    assert_eq!(gene_ids(&served, "TP53[sym]"), json!(["7157"]));
    assert_eq!(
        served.json(&format!("{MYGENE}/query?q=symbol:CDK*&species=human"))["total"],
        34
    );
    b.edit(
        "tasks/mygene-properties-query/task.toml",
        "symbol:CDK* AND type_of_gene",
        "symbol:CDK* OR symbol:CDK2 AND type_of_gene",
    );
    for way in ["--offline".into(), format!("--mirror {}", served.url)] {
        b.run(&format!(
            "refresh --json --only mygene-properties-query {way}"
        ))
        .fails_with("do not hold");
    }
    let kinds: Vec<_> = served.stop()["misses"]
        .as_array()
        .unwrap()
        .iter()
        .map(|miss| miss["kind"].clone())
        .collect();
    assert_eq!(kinds, ["missing", "narrowed", "narrowed"]);
}

#[test]
fn mygene_pages_selects_and_scrolls() {
    let (_b, served) = bundled();
    let query = format!("{MYGENE}/query?species=human&q=type_of_gene:protein-coding symbol:cdk*");
    let first = served.json(&query);
    assert_eq!(
        (&first["total"], first["hits"].as_array().unwrap().len()),
        (&json!(34), 10)
    );
    let second = served.json(&format!("{query}&from=1&size=1&fields=symbol"));
    assert_eq!(
        second["hits"],
        json!([{ "_id": "1018", "_score": 1.0, "symbol": "CDK3" }])
    );
    assert_eq!(
        served.json(&format!("{query} AND NOT symbol:CDKN*"))["total"],
        26
    );
    let scroll = served.json(&format!("{query}&fetch_all=TRUE"));
    let end = served.json(&format!(
        "{MYGENE}/query?scroll_id={}",
        scroll["_scroll_id"].as_str().unwrap()
    ));
    assert_eq!(
        (scroll["hits"].as_array().unwrap().len(), &end["success"]),
        (34, &json!(false))
    );
    let rows = served.post(
        &format!("{MYGENE}/query/"),
        r#"{"q": ["cmm3", "CDK2"], "scopes": "symbol,alias"}"#,
    );
    assert_eq!(
        (&rows[0]["query"], &rows[0]["symbol"], &rows[1]["_id"]),
        (&json!("cmm3"), &json!("CDK4"), &json!("1017"))
    );
}

#[test]
fn uniprot_pages_by_link() {
    let (_b, served) = bundled();
    let (mut next, mut lines) = (
        Some(format!(
            "{UNIPROT}/accessions?accessions=P30542,P05067,O43099&format=list&size=2"
        )),
        vec![],
    );
    while let Some(reply) = next.map(|address| served.get(&address)) {
        assert_eq!(reply.get("x-total-results"), Some("3"));
        next = reply
            .get("link")
            .map(|link| link[1..link.find('>').unwrap()].into());
        lines.push(reply.text());
    }
    assert_eq!(lines, ["P30542\nP05067\n", "O43099\n"]);
}

#[test]
fn runs_are_reported_by_any_accession_and_their_files_by_range() {
    let (b, served) = bundled();
    let report = served.json(&format!(
        "{REPORT}&accession=SRR9900000009&format=json&fields=fastq_ftp"
    ));
    let address = report[0]["fastq_ftp"]
        .as_str()
        .unwrap()
        .split(';')
        .next()
        .unwrap();
    let file = &b.files("offline_fixtures/bioproject-retrieval/reads")["SRR9900000009_1.fastq.gz"];
    let part = |range| served.send(address, &[("range", range)], None);
    assert!(served.get(address).body == file[..]);
    assert!(
        part("bytes=10-19").body == file[10..20] && part("bytes=-5").body == file[file.len() - 5..]
    );
    assert_eq!(
        part("bytes=400-").get("content-range"),
        Some(&*format!("bytes 400-{}/{}", file.len() - 1, file.len()))
    );
    assert_eq!(
        [
            part("bytes=0-").status,
            part("bytes=9999-").status,
            part("bytes=9-1").status
        ],
        [206, 416, 200]
    );
    assert_eq!(
        served
            .text(&format!("{REPORT}&accession=prjna1354216&limit=3"))
            .lines()
            .count(),
        4
    );
    let ids = served.json(&format!(
        "{EUTILS}/esearch.fcgi?db=sra&retmode=json&term=PRJNA1354216 AND public[Access] AND single[Layout]&retmax=2"
    ));
    let ids = &ids["esearchresult"]["idlist"];
    let runinfo = served.text(&format!(
        "{EUTILS}/efetch.fcgi?db=sra&rettype=runinfo&id={},SRR9900000009",
        ids[1].as_str().unwrap()
    ));
    assert_eq!(
        Vec::from_iter(runinfo.lines().map(|line| line.split(',').next().unwrap())),
        ["Run", "SRR9900000002", "SRR9900000009"]
    );
}

#[test]
fn a_bad_request_gets_an_error_and_the_server_goes_on() {
    let (_b, served) = bundled();
    let raw = |request: &[u8]| {
        let mut socket = std::net::TcpStream::connect(&served.url["http://".len()..]).unwrap();
        // The server may answer and hang up before it has read everything.
        let _ = socket.write_all(request);
        let mut status = [0; 12];
        socket.read_exact(&mut status).unwrap();
        String::from_utf8_lossy(&status[9..]).into_owned()
    };
    let post = |kind: &str, body: &str| {
        raw(format!(
            "POST /{MYGENE}/query HTTP/1.1\r\nContent-Type: {kind}\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        )
        .as_bytes())
    };
    assert_eq!(
        raw(format!("GET /{MYGENE}/query?q=symbol:\"CDK2\" HTTP/1.1\r\n\r\n").as_bytes()),
        "200"
    );
    assert_eq!(raw(b"\x16\x03nonsense\r\n\r\n"), "400");
    assert_eq!(
        raw(format!("GET /{} HTTP/1.1\r\n\r\n", "a".repeat(100_000)).as_bytes()),
        "414"
    );
    assert_eq!(post("text/plain", &"q".repeat(5 << 20)), "413");
    assert_eq!(
        [
            post("application/json", &"[".repeat(9_999)),
            post("multipart/form-data; boundary=x", "--y")
        ],
        ["400", "400"]
    );
    for term in [
        "(".repeat(9_999),
        "a[sym".into(),
        "a AND".into(),
        "a) b".into(),
        "\"a".into(),
        "a OR b AND ".repeat(999) + "c",
    ] {
        served.refuses(
            &format!("{EUTILS}/esearch.fcgi?db=gene&term={term}"),
            400,
            "query",
        );
    }
    served.refuses(&format!("{MYGENE}/query?q=CDK2&size=-1"), 400, "size");
    served.refuses(&format!("{UNIPROT}/..%2F..%2Ffixtures"), 422, "do not hold");
    assert_eq!(gene_ids(&served, "7157[uid]"), json!(["7157"]));
}

#[test]
fn fifty_clients_at_once_each_get_their_own_answer() {
    let (b, served) = bundled();
    b.copy_bundled(&["gold"]);
    let (ids, barrier) = (
        b.rows("gold/mygene-properties-query/genes.tsv", "gene_id symbol"),
        std::sync::Barrier::new(50),
    );
    std::thread::scope(|scope| {
        for row in ids.iter().cycle().take(50) {
            let (served, barrier, (id, symbol)) = (&served, &barrier, row.split_once(' ').unwrap());
            scope.spawn(move || {
                barrier.wait();
                (0..4).for_each(|_| {
                    assert_eq!(
                        served.json(&format!("{MYGENE}/gene/{id}"))["symbol"],
                        symbol
                    )
                });
            });
        }
    });
    assert_eq!(served.stop()["requests"], 200);
}

#[test]
fn any_spelling_of_a_search_finds_the_genes_of_the_gold() {
    let (b, served) = bundled();
    b.copy_bundled(&["gold"]);
    let (mut genes, mut random) = (
        b.rows("gold/entrez-gene-lookup/genes.tsv", "status gene_id symbol"),
        fastrand::Rng::with_seed(7),
    );
    genes.retain(|gene| gene.starts_with("exact"));
    for _ in 0..60 {
        random.shuffle(&mut genes);
        let chosen: Vec<Vec<&str>> = genes[..random.usize(1..20)]
            .iter()
            .map(|gene| gene.split(' ').collect())
            .collect();
        let mut spell = |symbol: &str| match random.u8(..4) {
            0 => format!("{}[pref]", symbol.to_lowercase()),
            1 => format!("\"{symbol}\" [Preferred Symbol]"),
            2 => format!("({symbol}[sym] AND {symbol}[PREF])"),
            _ => format!("(({symbol}[pref]))"),
        };
        let any = Vec::from_iter(chosen.iter().map(|gene| spell(gene[2]))).join(" OR ");
        let term = if random.bool() {
            format!("{any} AND human[orgn]")
        } else {
            format!("txid9606[Organism] ({any})")
        };
        let mut parameters = [
            "db=gene".into(),
            "retmode=json".into(),
            "email=x".into(),
            format!("term={term}"),
        ];
        random.shuffle(&mut parameters);
        let (address, query) = (format!("{EUTILS}/esearch.fcgi"), parameters.join("&"));
        let found = if random.bool() {
            served.post(&address, &query)
        } else {
            served.json(&format!("{address}?{query}"))
        };
        let mut expected: Vec<&str> = chosen.iter().map(|gene| gene[1]).collect();
        expected.sort_by_key(|id| id.parse::<u64>().unwrap());
        assert_eq!(found["esearchresult"]["idlist"], json!(expected), "{term}");
    }
}
