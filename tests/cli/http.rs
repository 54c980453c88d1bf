//! The HTTP layer: hosts, rates, retries and the key.

use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::support::benchmark::KEY;
use crate::support::server::Request;
use crate::support::*;

fn genes(count: u64) -> Benchmark {
    let b = Benchmark::with_task(
        "entrez-gene",
        "",
        &(0..count)
            .map(|number| format!("G{number}\n"))
            .collect::<String>(),
    );
    b.server.world().services.genes = (0..count)
        .map(|number| gene(number + 1, &format!("G{number}"), ""))
        .collect();
    b
}

/// No request comes sooner after `start` than even gaps allow. The gaps between arrivals would
/// not do: on a busy machine one request is delayed on its way, and then arrives close to the next.
#[track_caller]
fn assert_rate(start: Instant, requests: &[Request], per_second: u32) {
    assert!(
        requests.len() > per_second as usize,
        "{} requests prove nothing",
        requests.len()
    );
    let mut times: Vec<Duration> = requests.iter().map(|request| request.at - start).collect();
    times.sort();
    assert!(
        (0..)
            .zip(&times)
            .all(|(before, time)| *time >= Duration::from_secs(before) / per_second),
        "{times:?}"
    );
}

#[test]
fn a_thousand_symbols_cost_few_requests() {
    let b = genes(1000);
    Outcome::of(b.command("refresh --json").env("NCBI_API_KEY", ""))
        .verdict("created")
        .counts([1000, 0, 0]);
    let requests = b.server.requests("eutils");
    assert!(requests.len() <= 30, "{}", requests.len());
    for request in requests {
        assert!(!request.parameters.contains_key("api_key"));
        assert_eq!(request.get("tool"), "goldref");
    }
}

/// The one test that waits on the real rates.
#[test]
fn processes_share_the_rate_whatever_their_folders() {
    for (key, limit, processes) in [("", 3, 2), (KEY, 10, 5)] {
        let b = genes(3);
        let start = Instant::now();
        let spawn = |number| {
            let mut command = b.command("refresh --dry-run");
            let own = b.home.path().join(format!("{number}"));
            command
                .env_remove("GOLDREF_TEST_NO_RATE_LIMIT")
                .env("NCBI_API_KEY", key)
                .env("XDG_CACHE_HOME", &own)
                .env("TMPDIR", &own)
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap()
        };
        for mut child in (0..processes).map(spawn).collect::<Vec<_>>() {
            assert!(child.wait().unwrap().success());
        }
        assert_rate(start, &b.server.requests("eutils"), limit);
    }
}

#[test]
fn a_host_outside_the_lists_is_refused_with_the_line_to_change() {
    let b = Benchmark::with_task("uniprot-features", "", "P00001");
    b.set_sites([1]);
    b.edit("tasks/t/task.toml", "\"rest.uniprot.org\", ", "");
    b.refresh().fails_with("rest.uniprot.org is not an allowed host; to allow it, add \"rest.uniprot.org\" to `allowed_hosts` at tasks/t/task.toml:3");
    assert_eq!(b.server.count(""), 0);
    b.edit(
        "tasks/t/task.toml",
        "kind =",
        "hosts = [\"*.UniProt.org\"]\nkind =",
    );
    b.refresh().verdict("created");
}

#[test]
fn every_redirect_is_checked() {
    let b = Benchmark::with_sites(3);
    let mirrored = format!("{}/other.invalid/x", b.server.url);
    for (location, cause) in [
        (
            "https://other.invalid/x",
            "other.invalid is not an allowed host",
        ),
        (&mirrored, "other.invalid is not an allowed host"),
        ("http://rest.uniprot.org/x", "only HTTPS"),
    ] {
        b.server
            .answer("accessions", 1, Reply::redirect(302, "/hop"));
        b.server.answer("/hop", 1, Reply::redirect(307, location));
        b.refresh().fails_with(cause);
    }
    assert_eq!(b.server.count("/x"), 0);
    b.server
        .answer("uniprot", ALWAYS, Reply::redirect(302, "/round"));
    b.refresh().fails_with("more than 10 redirects");
}

#[test]
fn retry_after_is_honoured() {
    let b = Benchmark::with_sites(3);
    b.server.answer(
        "uniprot",
        1,
        Reply::new(429, "slow down").header("Retry-After", "0.8"),
    );
    b.refresh().verdict("unchanged").says("HTTP 429");
    let requests = b.server.requests("uniprot");
    assert!(requests[1].at - requests[0].at >= Duration::from_millis(800));
    b.server.answer(
        "uniprot",
        1,
        Reply::new(503, "").header("Retry-After", "86400"),
    );
    b.refresh().fails_with("try again in 86400 s");
}

#[test]
fn retries_back_off_and_end() {
    let b = Benchmark::with_sites(3);
    b.edit("refresh.toml", "0.01", "0.2");
    b.server.answer(
        "uniprot",
        ALWAYS,
        Reply::new(502, "<html>Bad gateway</html>"),
    );
    b.refresh()
        .fails_with("HTTP 502 Bad Gateway: an HTML page (tried 3 times); try again later");
    let requests = b.server.requests("uniprot");
    assert_eq!(requests.len(), 3);
    assert!(requests[2].at - requests[1].at >= Duration::from_millis(400));
}

#[test]
fn a_silent_server_times_out() {
    let b = Benchmark::with_sites(3);
    b.edit(
        "refresh.toml",
        "retries = 2",
        "retries = 0\ntimeout_secs = 0.3",
    );
    b.server.alter("uniprot", ALWAYS, |_, reply| Reply {
        delay: Duration::from_secs(60),
        ..reply
    });
    b.refresh().fails_with("timed out");
}

#[test]
fn the_key_goes_to_ncbi_alone_and_shows_nowhere() {
    let b = Benchmark::with_task("id-resolution", "", "G1");
    b.server.world().services.genes = vec![gene(1, "G1", "")];
    b.server.answer(
        "esearch",
        1,
        Reply::new(
            429,
            json!({ "error": format!("limit for {KEY} exceeded"), "api-key": KEY }).to_string(),
        ),
    );
    b.server.answer(
        "esummary",
        1,
        Reply::redirect(
            307,
            &format!("https://mygene.info/moved?api_key={KEY}&echo={KEY}"),
        ),
    );
    b.server.answer(
        "moved",
        1,
        Reply::new(500, format!("{} {KEY}", "x".repeat(180))),
    );
    b.server.alter("einfo", 1, |_, reply| {
        Reply::ok(reply.text().replace("Build", KEY))
    });
    let created = Outcome::of(
        b.command("refresh --json")
            .env("NCBI_EMAIL", "me@example.org"),
    )
    .verdict("created");
    b.server.answer(
        "esearch",
        1,
        Reply::new(
            400,
            json!({ "error": "API key invalid", "api-key": KEY, "type": "invalid" }).to_string(),
        ),
    );
    let refused = b
        .refresh()
        .fails_with("NCBI does not accept the API key; correct NCBI_API_KEY");
    let unreachable = b
        .run("refresh --json --mirror http://127.0.0.1:1")
        .fails_with("cannot connect");
    let misquoted = Outcome::of(
        b.command("refresh")
            .env("NCBI_API_KEY", format!("\"{KEY}\"")),
    )
    .exits(2);

    assert_eq!(b.server.count("moved"), 1);
    for request in b.server.requests("") {
        assert_eq!(
            request.text.contains(KEY),
            request.host == "eutils.ncbi.nlm.nih.gov",
            "{}",
            request.text
        );
    }
    assert_eq!(
        b.server.requests("esearch")[0].get("email"),
        "me@example.org"
    );
    let outputs = [created, refused, unreachable, misquoted, b.run("--help")]
        .map(|outcome| outcome.stdout + &outcome.stderr);
    let files = b
        .files(b.home.path())
        .into_iter()
        .map(|(name, bytes)| name + &String::from_utf8_lossy(&bytes));
    for text in outputs.into_iter().chain(files).chain([b.last_commit().0]) {
        assert!(!text.contains(&KEY[..12]), "{text}");
    }
}

#[test]
fn a_services_text_cannot_drive_the_terminal() {
    let b = Benchmark::with_sites(3);
    b.server
        .answer("uniprot", ALWAYS, Reply::new(500, "\x1b[2Jgone"));
    let outcome = b.run("refresh").exits(1).says("gone");
    assert!(!(outcome.stdout + &outcome.stderr).contains('\x1b'));
}

/// The lines of a log that are about requests whose URL has `text`.
fn logged<'a>(log: &'a str, text: &str) -> Vec<&'a str> {
    let is_wanted = |line: &&str| line.contains("attempt=") && line.contains(text);
    log.lines().filter(is_wanted).collect()
}

#[track_caller]
fn assert_has(line: &str, fields: &[&str]) {
    for field in fields {
        assert!(line.contains(field), "{field} is not in {line}");
    }
}

#[test]
fn each_attempt_is_logged_without_the_key_or_the_mirrors_password() {
    let b = genes(1);
    let error = json!({ "error": format!("backend failed for {KEY}") }).to_string();
    b.server.answer("esearch", 1, Reply::ok(error.clone()));
    let mirror = b.server.url.replace("//", "//user:made-up-password@");
    let log = b
        .run(&format!("refresh -v --mirror {mirror}"))
        .exits(0)
        .stderr;

    assert_eq!(logged(&log, "").len(), b.server.count(""), "{log}");
    let [first, second] = logged(&log, "esearch")[..] else {
        panic!("{log}");
    };
    let url = "url=https://eutils.ncbi.nlm.nih.gov/entrez/eutils/esearch.fcgi ";
    let bytes = format!("bytes={} ", error.len());
    assert_has(
        first,
        &[
            "method=POST",
            url,
            "status=200",
            "attempt=1",
            &bytes,
            "ms=",
            "backend failed",
        ],
    );
    assert_has(second, &["status=200", "attempt=2"]);
    assert!(!second.contains("fault"), "{second}");
    assert!(
        !log.contains(KEY) && !log.contains("made-up-password"),
        "{log}"
    );
}

#[test]
fn a_request_to_the_fixtures_is_logged_too() {
    let b = Benchmark::with_sites(3);
    b.run("refresh --fixtures").exits(0);
    let log = b.run("refresh --offline -v").exits(0).stderr;
    let lines = logged(&log, "rest.uniprot.org/uniprotkb/accessions");
    assert_has(lines[0], &["method=GET", "status=200", "attempt=1"]);
}
