//! Input past each stated limit is refused, with 1 GiB of memory and 60 s of processor time at most.

use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Resource, Rlimit, prlimit};

use crate::support::*;

pub const MEMORY_CAP: (Resource, u64) = (Resource::Data, 1 << 30);

fn capped(b: &Benchmark, arguments: &str) -> Outcome {
    run_within(b.command(arguments), &[MEMORY_CAP, (Resource::Cpu, 60)])
}

pub fn run_within(mut command: Command, caps: &[(Resource, u64)]) -> Outcome {
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let child = command.spawn().unwrap();
    for &(resource, most) in caps {
        let limit = Rlimit {
            current: Some(most),
            maximum: Some(most),
        };
        prlimit(Some(Pid::from_child(&child)), resource, limit).unwrap();
    }
    child.wait_with_output().unwrap().into()
}

/// `text` so many times over, in a small file.
pub fn inflating(text: &str, times: usize) -> Vec<u8> {
    reads::gzip(text).repeat(times)
}

#[test]
fn lists_and_settings() {
    let b = Benchmark::with_sites(3);
    let task = b.read("tasks/t/task.toml");
    for (file, text, cause) in [
        (
            "tasks/t/data/ids.txt",
            "P00001\n".repeat(5 << 20),
            "over the limit of 32 MiB",
        ),
        (
            "tasks/t/data/ids.txt",
            (0..100_001)
                .map(|number| format!("A0A{:03}A{:03}\n", number / 1000, number % 1000))
                .collect(),
            "more than 100000",
        ),
        (
            "tasks/t/data/ids.txt",
            ",".repeat(30 << 20),
            "which is the limit",
        ),
        (
            "tasks/t/task.toml",
            format!("{task}x = {}", "[".repeat(100_000)),
            "is not valid TOML",
        ),
        (
            "tasks/t/task.toml",
            format!("{task}{}b = 1", "a.".repeat(100_000)),
            "is not valid TOML",
        ),
    ] {
        let before = b.read(file);
        b.write(file, text);
        capped(&b, "refresh").exits(2).says(cause);
        b.write(file, before);
    }
}

#[test]
fn reads() {
    let b = Benchmark::without_git();
    b.write(
        "line.fastq.gz",
        [inflating("@r\n", 1), inflating(&"A".repeat(1 << 20), 4000)].concat(),
    );
    capped(&b, "fingerprint line.fastq.gz")
        .exits(2)
        .says("over the limit of 64 MiB");
    b.write(
        "bomb.fastq.gz",
        inflating(&format!("@{}\nA\n+\nI\n", "r".repeat(1 << 20)), 20_000),
    );
    capped(&b, "fingerprint bomb.fastq.gz")
        .exits(2)
        .says("expands over 250 times");
}

#[test]
fn answer_tables() {
    let b = Benchmark::with_sites(3);
    b.write(
        "answer/features.tsv",
        format!("accession\ttype\tstart\tend\n{}", "\t".repeat(100 << 20)),
    );
    capped(&b, "grade t answer --json")
        .says("a line of over 1 MiB")
        .scores(0.0, false);
    std::fs::File::create(b.path("answer/features.tsv"))
        .unwrap()
        .set_len(8 << 30)
        .unwrap();
    capped(&b, "grade t answer --json")
        .says("over the limit of 256 MiB")
        .scores(0.0, false);
}

#[test]
fn responses() {
    let b = Benchmark::with_sites(3);
    let nested = format!(r#"{{"results": [{{"x": {}"#, "[".repeat(1_000_000));
    let huge = Reply::ok(inflating(&" ".repeat(1 << 20), 8000)).header("content-encoding", "gzip");
    for (reply, cause) in [
        (
            Reply::ok(vec![b' '; 257 << 20]),
            "over the limit of 256 MiB",
        ),
        (huge, "uniprot"),
        (Reply::ok(nested), "uniprot"),
    ] {
        b.server.reset();
        b.server.answer("uniprot", ALWAYS, reply);
        capped(&b, "refresh --json").fails_with(cause);
    }
    let b = crate::batch::project(1);
    let nested = format!(
        "<EXPERIMENT_PACKAGE_SET><EXPERIMENT_PACKAGE>{}",
        "<A>".repeat(300_000)
    );
    b.server
        .answer("efetch & retmode=xml", ALWAYS, Reply::ok(nested));
    capped(&b, "refresh --json").fails_with("efetch");
}

#[test]
fn pages_that_never_end() {
    let b = Benchmark::with_sites(3);
    for is_new_each_time in [false, true] {
        b.server.reset();
        b.server.alter("uniprot", ALWAYS, move |request, _| {
            let page = request.number("page", 0) + 1;
            let entry = protein(
                &format!("P{:05}", if is_new_each_time { page } else { 1 }),
                [1],
            );
            let link = format!(
                "<https://rest.uniprot.org/uniprotkb/accessions?page={page}>; rel=\"next\""
            );
            Reply::json(json!({ "results": [entry] }))
                .header("link", link)
                .header("x-total-results", 3)
        });
        capped(&b, "refresh --json").fails_with("the pages never end");
        assert!(b.server.count("") < 10);
    }
    let b = Benchmark::with_task("mygene-query", "query = \"x\"\nfields = [\"symbol\"]", "");
    b.server.answer(
        "mygene",
        ALWAYS,
        Reply::json(json!({ "total": 1_000_000_000, "_scroll_id": "s", "hits": [{ "_id": "1" }] })),
    );
    capped(&b, "refresh --json").fails_with("over the limit of 500000");
}

#[test]
fn a_response_that_inflates_past_the_limit() {
    let b = Benchmark::with_sites(3);
    let body = inflating(&" ".repeat(1 << 20), 4000);
    let reply = Reply::ok(body).header("content-encoding", "gzip");
    b.server.answer("uniprot", ALWAYS, reply);
    capped(&b, "refresh --json").fails_with("over the limit of 256 MiB");
}

#[test]
fn a_server_that_drips_bytes() {
    for (b, pattern) in [
        (Benchmark::with_sites(3), "uniprot"),
        (crate::batch::project(1), "fastq.gz"),
    ] {
        b.write(
            "refresh.toml",
            b.read("refresh.toml")
                .replace("retries = 2", "retries = 0\ntimeout_secs = 0.5"),
        );
        b.server.alter(pattern, ALWAYS, |_, reply| Reply {
            drip: Duration::from_millis(50),
            ..reply
        });
        capped(&b, "refresh --json").fails_with("timed out");
    }
}
