//! `batch plan`, `run` and `gather`.

use crate::support::*;

pub fn project(runs: u64) -> Benchmark {
    let b = Benchmark::with_task("bioproject", "", "PRJNA1");
    b.set_runs((1..=runs).map(|number| {
        if number % 2 == 0 {
            Run::paired(number, "PRJNA1", 9)
        } else {
            Run::single(number, "PRJNA1", 7)
        }
    }));
    b
}

pub fn tables(b: &Benchmark) -> Vec<(String, Vec<u8>)> {
    b.files("gold")
        .into_iter()
        .filter(|(name, _)| name.ends_with(".tsv"))
        .collect()
}

fn plan_and_run(b: &Benchmark, flags: &str) -> usize {
    let jobs = b
        .run(&format!("batch plan t -o plan --json {flags}"))
        .exits(0)
        .json()["jobs"]
        .as_array()
        .unwrap()
        .clone();
    b.server.reset();
    for job in jobs.iter().map(|job| job.as_str().unwrap()) {
        b.run(&format!(
            "batch run {job} -o {}",
            job.replace("plan/jobs", "results")
        ))
        .exits(0);
    }
    b.forget_cache();
    jobs.len()
}

fn gather(b: &Benchmark) -> Outcome {
    b.run("batch gather plan results --json")
}

#[test]
fn the_steps_give_the_gold_and_fixtures_of_a_plain_refresh() {
    let (b, plain) = (project(4), project(4));
    plain.run("refresh --fixtures").exits(0);
    assert_eq!(plan_and_run(&b, "--fixtures"), 4);
    assert_eq!(
        gather(&b)
            .verdict("created")
            .snapshot("batch_created")
            .task()["source"],
        "live"
    );
    assert_eq!(b.server.count("eutils") + b.server.count("portal"), 0);
    assert!(tables(&b) == tables(&plain) && b.last_commit().1.contains(&"gold/t/runs.tsv".into()));
    assert!(b.files("tasks/t/offline_fixtures") == plain.files("tasks/t/offline_fixtures"));
    b.server.reset();
    b.refresh().verdict("unchanged");
    assert_eq!(b.server.count("fastq.gz"), 0);
}

#[test]
fn only_new_and_changed_runs_get_a_job_and_large_drift_is_held() {
    let transcript = Transcript::new("batch_held");
    let b = project(4);
    b.refresh().verdict("created");
    assert_eq!(plan_and_run(&b, ""), 0);
    gather(&b).verdict("unchanged");
    *b.server.world().archives.run("SRR000002") = Run::paired(2, "PRJNA1", 12);
    b.server
        .world()
        .archives
        .runs
        .push(Run::single(5, "PRJNA1", 3));
    assert_eq!(plan_and_run(&b, ""), 2);
    b.set_runs([]);
    b.run("batch gather plan results --dry-run")
        .exits(3)
        .shown_in(&transcript);
    gather(&b)
        .verdict("review")
        .counts([1, 0, 1])
        .shown_in(&transcript);
    b.run("accept t --reason resequenced")
        .exits(0)
        .shown_in(&transcript);
    gather(&b).verdict("failed").shown_in(&transcript);
}

#[test]
fn a_result_that_is_missing_edited_or_from_elsewhere_fails_the_gathering() {
    let transcript = Transcript::new("batch_bad_results");
    let b = project(20);
    plan_and_run(&b, "");
    let (file, good) = ("results/SRR000002.json", b.read("results/SRR000002.json"));
    std::fs::remove_file(b.path(file)).unwrap();
    gather(&b).verdict("failed").shown_in(&transcript);
    for (text, cause) in [
        (
            good.replace("\"records\": 18", "\"records\": 19"),
            "was edited",
        ),
        (good[..50].into(), "is damaged"),
        (b.read("results/SRR000004.json"), "another run"),
    ] {
        transcript.case(cause);
        b.write(file, text);
        gather(&b).verdict("failed").shown_in(&transcript);
    }
    b.write(file, good);
    b.server
        .world()
        .archives
        .runs
        .push(Run::single(21, "PRJNA1", 3));
    b.run("batch plan t -o plan").exits(0).shown_in(&transcript);
    gather(&b).verdict("failed").shown_in(&transcript);
    assert!(!b.has("gold"));
}

#[test]
fn a_job_needs_no_checkout_and_a_failed_one_leaves_no_result() {
    let transcript = Transcript::new("batch_plan_and_run");
    let (b, node) = (project(1), Benchmark::without_git());
    transcript.both_forms(&b, "batch plan t -o plan").exits(0);
    node.write("job.json", b.read("plan/jobs/SRR000001.json"));
    node.run("batch run job.json -o result.json")
        .exits(1)
        .shown_in(&transcript);
    assert!(!node.has("result.json") && node.server.count("eutils") == 0);
    node.run(&format!(
        "batch run job.json -o result.json --mirror {}",
        b.server.url
    ))
    .exits(0)
    .shown_in(&transcript);
    b.run("batch run plan/jobs/SRR000001.json -o result.json --json")
        .exits(0)
        .shown_in(&transcript);
    b.write("tasks/plan.json", "{}");
    b.run("batch plan t -o tasks")
        .exits(2)
        .shown_in(&transcript);
    Benchmark::with_sites(3)
        .run("batch plan t -o plan")
        .exits(2)
        .shown_in(&transcript);
}
