//! Commands that are killed or interrupted, and the run after them. `GOLDREF_KILLS` sets the number of
//! kills for each command.

use std::collections::BTreeMap;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::support::*;

type Files = BTreeMap<String, Vec<u8>>;

fn restore(b: &Benchmark, files: &Files) {
    std::fs::remove_dir_all(&b.dir).unwrap();
    for (name, bytes) in files {
        if name.starts_with(".git/hooks/") {
            crate::programs::write_script(b, name, str::from_utf8(bytes).unwrap());
        } else {
            b.write(name, bytes);
        }
    }
}

/// Kills `command` at seeded moments of its run. `inspect` checks what a kill left, and names that
/// stage. `finish` runs the command again and checks the end.
pub fn kill_often(
    b: &Benchmark,
    command: &str,
    inspect: impl Fn() -> &'static str,
    finish: impl Fn(),
) {
    let kills = std::env::var("GOLDREF_KILLS").map_or(15, |count| count.parse().unwrap());
    let (start, mut random) = (b.files(""), fastrand::Rng::with_seed(9));
    let (mut stages, mut duration) = (BTreeMap::new(), Duration::ZERO);
    while stages.values().sum::<usize>() < kills {
        restore(b, &start);
        let (mut child, started) = (
            b.command(command)
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
            Instant::now(),
        );
        if duration.is_zero() {
            assert!(child.wait().unwrap().success());
            duration = started.elapsed();
            continue;
        }
        // The writing comes late, so late moments are drawn more often.
        std::thread::sleep(duration.mul_f64(random.f64().sqrt()));
        child.kill().unwrap();
        if child.wait().unwrap().success() {
            duration = duration.mul_f64(0.9);
            continue;
        }
        *stages.entry(inspect()).or_insert(0) += 1;
        finish();
    }
    println!("{command}: {stages:?}");
}

/// The number of sites in the gold of `task`, which must be whole.
pub fn sites(b: &Benchmark, task: &str) -> usize {
    b.run(&format!("grade {task} gold/{task} --json"))
        .scores(1.0, true);
    b.rows(&format!("gold/{task}/features.tsv"), "start").len()
}

pub fn assert_finished(b: &Benchmark, tasks: &[&str], count: usize) {
    assert!(tasks.iter().all(|task| sites(b, task) == count));
    assert_eq!(b.status(), []);
    b.run("check").exits(0);
    let names = walkdir::WalkDir::new(&b.dir)
        .into_iter()
        .flatten()
        .map(|entry| entry.path().display().to_string());
    let left: Vec<_> = names
        .filter(|name| {
            name.ends_with("index.lock")
                || name.contains("refs/") && name.ends_with(".lock")
                || name.contains(".goldref-")
        })
        .collect();
    assert!(
        left.is_empty() && !b.has(".goldref/pending/t/entry.json"),
        "{left:?}"
    );
}

fn stage(b: &Benchmark, head: &str, is_written: bool) -> &'static str {
    match (
        b.path(".git/index.lock").is_symlink(),
        b.head() != head,
        is_written,
    ) {
        (true, ..) => "holding the index",
        (_, true, _) => "committed",
        (.., true) => "written",
        _ => "before the gold",
    }
}

/// Two tasks with fixtures, whose upstream has moved from 10 sites to 11.
pub fn due(b: Benchmark) -> Benchmark {
    b.task("u", "uniprot-features", "", "P00001");
    b.commit_all();
    b.run("refresh --fixtures").exits(0);
    b.set_sites(1..=11);
    b
}

pub fn refresh_survives_kills(b: &Benchmark) {
    let head = b.head();
    let inspect = || {
        let counts = ["t", "u"].map(|task| sites(b, task));
        assert!(counts.iter().all(|count| [10, 11].contains(count)));
        stage(b, &head, counts.contains(&11))
    };
    kill_often(b, "refresh", inspect, || {
        b.run("refresh").exits(0);
        assert_finished(b, &["t", "u"], 11);
        assert_eq!(
            b.repository()
                .revparse_single("HEAD^")
                .unwrap()
                .id()
                .to_string(),
            head
        );
    });
}

#[test]
fn a_killed_refresh_is_finished_by_the_next() {
    refresh_survives_kills(&due(Benchmark::with_sites(10)));
}

#[test]
fn a_killed_accept_is_finished_by_the_next() {
    let b = crate::propose::held(Benchmark::with_sites(10));
    let head = b.head();
    let inspect = || {
        assert!([10, 20].contains(&sites(&b, "t")));
        stage(&b, &head, sites(&b, "t") == 20)
    };
    kill_often(&b, "accept t --reason checked", inspect, || {
        let is_waiting = b.has(".goldref/pending/t/entry.json");
        b.run("accept t --reason checked")
            .exits(if is_waiting { 0 } else { 2 });
        assert_finished(&b, &["t"], 20);
        assert_has(&b.last_commit().0, "approved by Test");
    });
}

#[test]
fn a_killed_fetch_is_finished_by_the_next() {
    let b = Benchmark::without_git();
    b.set_runs((1..=6).map(|number| Run::paired(number, "PRJNA1", 2000)));
    let delivered = |folder: &str| {
        Files::from_iter(
            b.files(folder)
                .into_iter()
                .filter(|(name, _)| !name.starts_with(".goldref-fetch/")),
        )
    };
    b.run("fetch PRJNA1 -o whole").exits(0);
    let whole = delivered("whole");
    let inspect = || {
        let mut found = delivered("out");
        found.retain(|name, _| !name.ends_with(".draft"));
        assert!(
            found
                .iter()
                .all(|(name, bytes)| whole.get(name) == Some(bytes)),
            "a file is there in part"
        );
        if found.keys().any(|name| name.starts_with("reads")) {
            "with reads"
        } else {
            "before any reads"
        }
    };
    kill_often(&b, "fetch PRJNA1 -o out", inspect, || {
        b.run("fetch PRJNA1 -o out").exits(0);
        assert!(delivered("out") == whole);
    });
}

#[test]
fn locks_that_we_left_are_cleared_also_when_there_is_nothing_to_commit() {
    let b = Benchmark::with_sites(10);
    let branch = b.repository().head().unwrap().name().unwrap().to_owned();
    for lock in [".git/index.lock".into(), format!(".git/{branch}.lock")] {
        std::os::unix::fs::symlink("left by goldref, whose next run removes it", b.path(&lock))
            .unwrap();
    }
    b.refresh().verdict("unchanged");
    assert_finished(&b, &["t"], 10);
    b.write(&format!(".git/{branch}.lock"), "");
    b.set_sites(1..=11);
    b.run("refresh").exits(1).says("another program has locked");
    assert!(
        b.has(&format!(".git/{branch}.lock"))
            && b.status()
                .iter()
                .all(|(_, status)| *status == git2::Status::WT_MODIFIED)
    );
}

#[test]
fn a_commit_that_the_index_lags_behind_is_not_made_twice() {
    let b = Benchmark::with_sites(10);
    let index = std::fs::read(b.path(".git/index")).unwrap();
    b.set_sites(1..=11);
    b.refresh().verdict("accepted");
    b.write(".git/index", index);
    let head = b.head();
    b.refresh().verdict("unchanged");
    assert_eq!((b.head(), b.status()), (head, vec![]));
}

#[test]
fn ctrl_c_ends_a_stalled_command_and_finished_downloads_are_kept() {
    // A shell's background job ignores this signal, and so would our children. A handler is not inherited.
    signal_hook::flag::register_conditional_default(Signal::INT.as_raw(), Arc::new(true.into()))
        .unwrap();
    for (command, kept) in [
        (
            "fetch PRJNA1 -o out",
            "benchmark/out/.goldref-fetch/verified",
        ),
        ("refresh", ".cache/goldref/runs-v1"),
    ] {
        let b = crate::batch::project(2);
        b.server.alter("SRR000002_1.fastq.gz", 1, |_, reply| Reply {
            delay: Duration::from_secs(600),
            ..reply
        });
        let mut child = b
            .command(command)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        wait_until("one run is done and the other stalls", || {
            assert!(child.try_wait().unwrap().is_none());
            b.home.path().join(kept).join("SRR000001.json").exists()
                && b.server.count("SRR000002_1.fastq.gz") > 0
        });
        kill_process(Pid::from_child(&child), Signal::INT).unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(Signal::INT.as_raw()));
        b.run(command).exits(0);
        assert_eq!(b.server.count("SRR000001.fastq.gz"), 1);
    }
}
