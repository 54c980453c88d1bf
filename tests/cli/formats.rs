//! What users have stored must open in every later release. Never change the samples in
//! `tests/formats/`: a new version of a format gets a folder of its own.

use crate::support::*;

/// Git would not hold `.goldref/` under its own name.
fn stored(version: &str) -> Benchmark {
    let b = Benchmark::new();
    for (name, bytes) in b.files(format!(
        "{}/tests/formats/{version}",
        env!("CARGO_MANIFEST_DIR")
    )) {
        b.write(&name.replace("dot-goldref", ".goldref"), bytes);
    }
    b.write(".goldref/.gitignore", "*\n");
    b.commit_all();
    b
}

#[test]
fn gold_provenance_fingerprints_fixtures_and_packs_of_version_1() {
    let b = stored("1");
    b.run("check").exits(0).says("Checked 7 tasks: 0 mistakes");
    for command in [
        "fixtures verify --json",
        "fixtures verify --json --pack pack.tar",
    ] {
        assert_eq!(
            b.run(command)
                .exits(0)
                .stdout
                .matches("\"verified\"")
                .count(),
            5
        );
    }
    for task in ["features", "genes", "ids", "query", "runs", "trim"] {
        b.run(&format!("solve {task} -o answers/{task} --offline"))
            .exits(0);
        b.run(&format!("grade {task} answers/{task} --offline --json"))
            .scores(1.0, true);
    }
    b.run("refresh --offline --json --only trim")
        .verdict("unchanged");
}

#[test]
fn gold_of_version_1_needs_no_digest_of_its_pairs() {
    let b = stored("1");
    b.run("solve runs -o answer --offline").exits(0);
    b.run("grade runs answer --json")
        .scores(1.0, true)
        .says("could not judge which reads are mates");
}

#[test]
fn reviews_and_scores_of_version_1() {
    let b = stored("1");
    b.run("review features").exits(3).says("10 added");
    b.run("review genes").exits(0).says("1 changed");
    b.run("leaderboard scores.jsonl")
        .exits(0)
        .says("made-up-model (offline)");
    b.run("accept features --reason kept").exits(0);
    b.run("fixtures verify --only features").exits(0);
    assert_eq!(b.rows("gold/features/features.tsv", "start").len(), 20);
}

#[test]
fn a_batch_of_version_1() {
    let b = stored("1");
    b.set_runs([Run::paired(1, "PRJNA1", 3), Run::single(2, "PRJNA1", 2)]);
    b.run("batch gather plan results --json --dry-run")
        .verdict("review")
        .counts([1, 0, 0]);
    b.run("batch run plan/jobs/SRR000002.json -o again.json")
        .exits(0);
    assert_eq!(
        b.json("again.json")["verified"]["fingerprint"],
        b.json("results/SRR000002.json")["verified"]["fingerprint"]
    );
}

#[test]
fn recordings_by_request_with_added_ones_and_their_pack() {
    let b = stored("recordings-2");
    b.run("check").exits(0).says("Checked 3 tasks: 0 mistakes");
    for source in ["", "--pack pack.tar"] {
        b.run(&format!("fixtures verify --only table {source}"))
            .exits(0)
            .says("verified");
    }
}

#[test]
#[ignore = "needs bubblewrap and curl"]
fn a_scripts_recording_and_the_requests_of_another_solution() {
    let b = stored("recordings-2").with_programs();
    for source in ["", "--pack pack.tar"] {
        let verify = format!("fixtures verify --only script --sandbox bubblewrap {source}");
        b.run(&verify).exits(0).says("verified");
        let ask = format!("fixtures exec {source} -- curl -sf https://db.invalid/about");
        assert_eq!(b.run(&ask).exits(0).stdout, "a made-up database\n");
    }
}

#[test]
fn gold_with_a_grader_losses_and_a_digest_of_its_pairs() {
    let b = stored("recordings-2");
    let within_tolerance = b.read("gold/table/table.tsv").replace("00\n", "01\n");
    assert_has(&within_tolerance, "g1\t101\n");
    b.write("answers/table/table.tsv", within_tolerance);
    b.write("answers/script/names.txt", "b\na\n");
    b.run("solve runs -o answers/runs --offline").exits(0);
    for task in ["runs", "script", "table"] {
        let grade = b.run(&format!("grade {task} answers/{task} --offline --json"));
        assert!(!grade.scores(1.0, true).stdout.contains("could not judge"));
    }
    b.run("log table").exits(0).says("g20");
    b.run("leaderboard scores.jsonl")
        .exits(0)
        .says("made-up-model");

    b.run("review table").exits(3).says("9 rows: g11");
    b.run("accept table --candidate e5fbc9e4 --reason kept")
        .exits(0);
    b.run("fixtures verify --only table").exits(0);
    assert_eq!(b.rows("gold/table/table.tsv", "id").len(), 10);
}

#[test]
fn held_and_written_answers_and_fixtures_of_a_question_set() {
    let b = stored("questions-1");
    // The sample has the file as goldref left it after `--no-commit`.
    let written = b.read("questions.csv");
    b.write("questions.csv", written.replace("101", "100"));
    b.commit_all();
    b.write("questions.csv", &written);

    b.run("review")
        .exits(3)
        .says("q2  questions.csv:3")
        .says("Accepted");
    b.run("status").exits(3).says("s (1 answer)");
    b.run("fixtures verify").exits(0);
    b.run("accept s --item q2 --reason kept").exits(0);
    assert_has(&b.last_commit().0, "q1: 100 -> 101");
    assert_eq!(b.read("questions.csv"), written.replace("t2,100", "t2,200"));
    b.run("refresh --offline --json").verdict("unchanged");
    assert!(
        b.run("status --json").exits(0).task()["confirmed_at"]
            .as_str()
            .unwrap()
            > "2026"
    );
}
