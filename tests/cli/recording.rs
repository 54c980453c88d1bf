//! `refresh --fixtures`, `fixtures verify` and `fixtures pack`.

use crate::support::archives::File;
use crate::support::benchmark::KEY;
use crate::support::served::EUTILS;
use crate::support::*;

const FIXTURES: &str = "tasks/t/offline_fixtures";
const ENTRY: &str = "tasks/t/offline_fixtures/uniprot/entries/P00001.json";

fn recorded_sites(sites: u32) -> Benchmark {
    let b = Benchmark::with_sites(sites);
    b.run("refresh --fixtures --json").verdict("unchanged");
    b
}

fn sites_in_fixtures(b: &Benchmark) -> usize {
    b.json(ENTRY)["features"].as_array().unwrap().len()
}

#[test]
fn fixtures_are_committed_although_the_gold_is_unchanged_and_then_stay_as_they_are() {
    let transcript = Transcript::new("fixtures_verify");
    let b = recorded_sites(10);
    let (message, files) = b.last_commit();
    transcript.text("commit message", &message);
    assert!(
        files.contains(&ENTRY.into()) && files.iter().all(|file| file.starts_with(FIXTURES)),
        "{files:?}"
    );
    let head = b.head();
    b.run("refresh --fixtures").exits(0);
    b.server.world().services.proteins[0]["comments"] = json!(["no gold has this"]);
    b.refresh().verdict("unchanged");
    assert_eq!((b.head(), b.status()), (head, vec![]));
    b.run("refresh --fixtures").exits(0);
    assert_has(&b.read(ENTRY), "no gold has this");
    transcript.both_forms(&b, "fixtures verify").exits(0);
}

#[test]
fn fixtures_follow_the_gold_and_wait_with_a_candidate() {
    let b = recorded_sites(10);
    b.write(&format!("{FIXTURES}/NOTES.md"), "ours");
    b.set_sites(1..=11);
    b.refresh().verdict("accepted");
    assert!(b.last_commit().1.contains(&ENTRY.into()) && sites_in_fixtures(&b) == 11);
    b.set_sites(1..=30);
    b.refresh().verdict("review");
    assert_eq!(sites_in_fixtures(&b), 11);
    b.run("fixtures verify").exits(0);
    b.server.reset();
    b.run("accept t --reason curated").exits(0);
    assert!(
        b.last_commit().1.contains(&ENTRY.into())
            && sites_in_fixtures(&b) == 30
            && b.server.count("") == 0
    );
    b.run("fixtures verify").exits(0);
    assert_eq!(
        b.status(),
        [(format!("{FIXTURES}/NOTES.md"), git2::Status::WT_NEW)]
    );
}

#[test]
fn nothing_is_recorded_offline_in_a_dry_run_or_by_a_failed_task() {
    let transcript = Transcript::new("fixtures_not_recorded");
    let b = Benchmark::with_sites(10);
    b.run("refresh --fixtures --offline")
        .exits(2)
        .shown_in(&transcript);
    b.run("refresh --fixtures --dry-run").exits(0);
    b.server.answer("uniprot", ALWAYS, Reply::new(503, ""));
    b.run("refresh --fixtures --json").verdict("failed");
    assert!(!b.has(FIXTURES));
    b.run("fixtures verify").exits(2).shown_in(&transcript);
}

fn project() -> Benchmark {
    let b = Benchmark::with_task("bioproject", "", "PRJNA1");
    let mut small = Run::paired(1, "PRJNA1", 20);
    small.attributes = vec![(
        "contact".into(),
        format!("write to someone@example.org, key {KEY}"),
    )];
    let mut large = Run::single(2, "PRJNA1", 30);
    // Stored, and not deflated, so that few reads pass the limit.
    let text = format!("@r {}\nACGT\n+\nIIII\n", "x".repeat(40_000)).repeat(30);
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    std::io::Write::write_all(&mut gzip, text.as_bytes()).unwrap();
    (large.fastq, large.bases) = (
        vec![File::new(
            large.fastq[0].url.clone(),
            gzip.finish().unwrap(),
        )],
        120,
    );
    b.set_runs([small, large]);
    b.write(".gitignore", "*.fastq.gz\n");
    b.commit_all();
    b.run("refresh --fixtures --json").verdict("created");
    b
}

#[test]
fn the_same_data_gives_the_same_bytes_and_they_hold_no_secret() {
    let (b, again) = (project(), project());
    again.run("refresh --fixtures").exits(0);
    assert_eq!(b.files(FIXTURES), again.files(FIXTURES));
    for (name, bytes) in b.files(FIXTURES) {
        let text = String::from_utf8_lossy(&bytes).to_lowercase();
        assert!(
            ["@example.org", KEY, "webenv", "took"]
                .iter()
                .all(|part| !text.contains(part)),
            "{name}"
        );
    }
    assert_has(
        &b.read(&format!("{FIXTURES}/sra/experiments/SRX000001.xml")),
        "write to removed",
    );
}

#[test]
fn large_reads_are_listed_in_git_and_fetched_for_the_pack() {
    let transcript = Transcript::new("fixtures_pack");
    let b = project();
    let reads: Vec<_> = b
        .last_commit()
        .1
        .into_iter()
        .filter_map(|file| Some(file.split_once("/reads/")?.1.to_owned()))
        .collect();
    assert_eq!(reads, ["SRR000001_1.fastq.gz", "SRR000001_2.fastq.gz"]);
    b.forget_cache();
    b.server.reset();
    b.run("fixtures verify").exits(0).shown_in(&transcript);
    b.run("refresh --offline --json").verdict("unchanged");
    b.run("fetch PRJNA1 -o partly --offline")
        .exits(1)
        .shown_in(&transcript);
    b.run("fixtures pack pack.tar --offline")
        .exits(1)
        .shown_in(&transcript);
    assert_eq!(b.server.count(""), 0);
    b.run("fixtures pack pack.tar")
        .exits(0)
        .shown_in(&transcript);
    b.server.reset();
    b.run("fixtures verify --pack pack.tar")
        .exits(0)
        .shown_in(&transcript);
    b.run("fetch PRJNA1 -o answer --pack pack.tar").exits(0);
    assert_eq!(b.server.count(""), 0);
    b.grade().scores(1.0, true);
}

#[test]
fn every_kind_that_asks_about_genes_is_recorded_whole() {
    let b = Benchmark::new();
    b.task(
        "genes",
        "entrez-gene",
        "record_gene_xml = true",
        "AAA\nold\nNONE",
    );
    b.task("ids", "id-resolution", "", "AAA\nNONE");
    b.task(
        "query",
        "mygene-query",
        "query = \"symbol:A*\"\nfields = [\"symbol\"]",
        "",
    );
    b.commit_all();
    {
        let services = &mut b.server.world().services;
        services.genes = vec![gene(1, "AAA", ""), gene(2, "BBB", "OLD")];
        services.mygene_hits = vec![
            json!({ "_id": "1", "_score": 7.5, "symbol": "AAA", "taxid": 9606, "summary": "more" }),
        ];
        services.proteins = vec![protein("P00001", [1])];
        services.proteins[0]["genes"] = json!([{ "geneName": { "value": "AAA" } }]);
        services
            .ensembl
            .insert("AAA".into(), "ENSG00000000001".into());
    }
    b.server.alter("efetch & db=gene", ALWAYS, |request, _| {
        Reply::ok(format!(
            "<Entrezgene-Set><Entrezgene><Id>{}</Id></Entrezgene></Entrezgene-Set>",
            request.get("id")
        ))
    });
    assert!(!b.run("refresh --fixtures").exits(0).stdout.contains("lack"));
    assert_eq!(
        (
            b.server.count("efetch"),
            b.server.count("mygene & fields=all")
        ),
        (2, 1)
    );
    b.run("fixtures verify").exits(0);
    let served = Served::start(&b, "");
    assert_eq!(
        served.json("mygene.info/v3/gene/1?fields=summary")["summary"],
        "more"
    );
    assert_has(
        &served.text(&format!("{EUTILS}/efetch.fcgi?db=gene&id=2&retmode=xml")),
        "<Id>2</Id>",
    );
    assert_eq!(
        served.json("rest.ensembl.org/xrefs/id/ENSG00000000001")[0]["dbname"],
        "HGNC"
    );
    assert_eq!(
        served.json("rest.uniprot.org/uniprotkb/P00001")["features"][0]["type"],
        "Site"
    );
}

#[test]
fn an_extra_that_a_service_refuses_is_noted_and_fails_nothing() {
    let transcript = Transcript::new("fixtures_without_extras");
    let b = Benchmark::with_task("bioproject", "", "PRJNA1");
    b.set_runs([Run::paired(1, "PRJNA1", 5)]);
    b.server.answer("fields=all", ALWAYS, Reply::new(400, "no"));
    b.run("refresh --fixtures --json")
        .verdict("created")
        .shown_in(&transcript);
    transcript.text("commit message", &b.last_commit().0);
    b.run("fixtures verify").exits(0).shown_in(&transcript);
    b.server.reset();
    b.refresh().verdict("unchanged");
    let whole = b.files(FIXTURES);
    assert_has(&b.read(&format!("{FIXTURES}/ena/PRJNA1.tsv")), "altitude");
    b.server.answer("fields=all", ALWAYS, Reply::new(503, ""));
    b.run("refresh --fixtures --json")
        .verdict("unchanged")
        .shown_in(&transcript);
    assert!(b.files(FIXTURES) == whole);
}

#[test]
fn a_pack_of_other_gold_is_stale_here_and_does_not_change_gold_past_its_fixtures() {
    let transcript = Transcript::new("fixtures_stale_pack");
    let b = recorded_sites(10);
    b.run("fixtures pack old.tar --json")
        .exits(0)
        .shown_in(&transcript);
    b.set_sites(1..=11);
    b.refresh().verdict("accepted");
    b.run("fixtures verify --pack old.tar")
        .exits(1)
        .shown_in(&transcript);
    b.run("refresh --json --pack old.tar")
        .verdict("failed")
        .shown_in(&transcript);
}

#[test]
fn stale_fixtures_are_not_packed_and_the_next_refresh_mends_them() {
    let transcript = Transcript::new("fixtures_stale");
    let b = recorded_sites(10);
    let old = b.files(FIXTURES);
    b.set_sites(1..=11);
    b.refresh().verdict("accepted");
    old.iter()
        .for_each(|(name, bytes)| b.write(&format!("{FIXTURES}/{name}"), bytes));
    b.commit_all();
    assert_eq!(
        b.run("fixtures verify --json")
            .exits(1)
            .shown_in(&transcript)
            .task()["status"],
        "stale"
    );
    b.run("fixtures pack pack.tar")
        .exits(1)
        .shown_in(&transcript);
    assert!(!b.has("pack.tar"));
    b.refresh().verdict("unchanged");
    b.run("fixtures pack pack.tar").exits(0);
}

#[test]
fn an_edited_or_missing_fixture_is_refused_by_name() {
    let transcript = Transcript::new("fixtures_damaged");
    let b = recorded_sites(10);
    b.edit(ENTRY, "\"value\": 3", "\"value\": 33");
    for command in [
        "fixtures verify",
        "fixtures serve",
        "fixtures exec -- true",
        "fixtures pack p.tar",
        "refresh --offline",
    ] {
        b.run(command).exits(1).shown_in(&transcript);
    }
    std::fs::remove_file(b.path(ENTRY)).unwrap();
    b.run("fixtures verify").exits(1).shown_in(&transcript);
    b.write(
        &format!("{FIXTURES}/SHA256SUMS"),
        format!("{}  ../task.toml\n", "0".repeat(64)),
    );
    b.run("fixtures verify").exits(1).shown_in(&transcript);
}

#[test]
fn a_pack_is_reproducible_and_holds_no_gold() {
    let (b, other) = (recorded_sites(10), recorded_sites(10));
    b.run("fixtures pack pack.tar").exits(0);
    other.run("fixtures pack other.tar").exits(0);
    let pack = std::fs::read(b.path("pack.tar")).unwrap();
    assert!(pack == std::fs::read(other.path("other.tar")).unwrap());
    assert!(!String::from_utf8_lossy(&pack).contains("P00001\tSite"));
}

#[test]
fn a_damaged_pack_is_refused_and_nothing_leaves_it() {
    let transcript = Transcript::new("fixtures_damaged_pack");
    let b = recorded_sites(10);
    b.run("fixtures pack pack.tar").exits(0);
    let pack = std::fs::read(b.path("pack.tar")).unwrap();
    let refused = |bytes: &[u8], cause: &str| {
        transcript.case(cause);
        b.write("deep/bad.tar", bytes);
        b.run("-C deep fixtures verify --pack bad.tar")
            .exits(1)
            .shown_in(&transcript);
    };
    refused(&pack[..pack.len() / 2], "is damaged");
    refused(b"not a pack", "is not a pack");
    let mut edited = pack.clone();
    edited[memchr::memmem::find(&pack, b"EXACT").unwrap()] = b'e';
    refused(&edited, "P00001.json is damaged or was edited");
    for (name, kind) in [
        ("../escaped", tar::EntryType::Regular),
        ("/escaped", tar::EntryType::Regular),
        ("link", tar::EntryType::Symlink),
    ] {
        let mut header = tar::Header::new_old();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_entry_type(kind);
        header.set_size(0);
        header.set_cksum();
        refused(
            &[header.as_bytes(), &pack[..]].concat(),
            "is not a plain file inside it",
        );
    }
    assert!(!b.has("escaped"));
}

#[test]
fn what_a_fixtures_server_says_never_passes_for_live_data() {
    let b = recorded_sites(10);
    let (served, other) = (
        Served::start(&b, ""),
        Benchmark::with_task("uniprot-features", "", "P00001"),
    );
    let refresh = other
        .run(&format!(
            "refresh --json --fixtures --mirror {}",
            served.url
        ))
        .verdict("created");
    assert_eq!(
        refresh.snapshot("refresh_from_fixtures_server").task()["source"],
        "fixtures"
    );
}

#[test]
fn tasks_that_disagree_about_a_record_are_named() {
    let b = recorded_sites(10);
    b.task("u", "uniprot-features", "", "P00001");
    b.set_sites(1..=11);
    b.run("refresh --fixtures --only u").exits(0);
    assert_has(
        &Served::start(&b, "").listening["notes"].to_string(),
        "differ about uniprot/entries/P00001.json",
    );
    let alone = Served::start(&b, "--only u");
    assert_eq!(
        alone.json("rest.uniprot.org/uniprotkb/P00001")["features"]
            .as_array()
            .unwrap()
            .len(),
        11
    );
}
