//! Scripts with a grader. Their data is made up.

use super::oracle::{publish, refresh, rows, scripted};
use crate::support::*;

/// The share of the gold's lines that the answer has, if it has no others.
const VERIFIER: &str = r#"#!/bin/bash
cmp /gold/a.tsv /tests/gold/a.tsv || exit
extra=$(grep -cvxFf /gold/a.tsv /app/output/a.tsv)
found=$(grep -cxFf /gold/a.tsv /app/output/a.tsv)
if [[ $extra == 0 ]]; then printf '%se-3' $((1000 * found / $(wc -l </gold/a.tsv))); else echo 0; fi >/logs/verifier/reward.txt
"#;

fn with_grader(grader: &str) -> Benchmark {
    let recipe = format!(
        "[metadata.refresh]\nkind = \"oracle\"\nkey = [\"id\"]\n[metadata.refresh.grade]\n{grader}\n"
    );
    let b = scripted(&recipe, "cd /app/output; get a >a.tsv; echo 42 >count.txt");
    b.write("tasks/t/tests/test.sh", VERIFIER);
    b.commit_all();
    publish(&b, &[("a", rows(39).as_bytes())]);
    b
}

fn grade(b: &Benchmark) -> Outcome {
    b.run("grade t answer --json --sandbox bubblewrap")
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_metric_scores_a_scripts_table_and_decides_on_its_losses() {
    refresh(&with_grader("metric = \"f1\"")).fails_with("`file` must be one of a.tsv, count.txt");
    for (columns, verdict) in [("\"id\"", "accepted"), ("\"id\", \"name\"", "review")] {
        let b = with_grader(&format!(
            "metric = \"f1\"\nfile = \"a.tsv\"\ncolumns = [{columns}]"
        ));
        refresh(&b).verdict("created");
        b.write("answer/a.tsv", rows(11).replace('\t', ","));
        grade(&b).scores(22.0 / 50.0, false);

        publish(
            &b,
            &[("a", rows(39).replace("gene 7\n", "null\n").as_bytes())],
        );
        refresh(&b).verdict(verdict).says("name (was gene 7)");
        b.write("stored/m/t/a.tsv", rows(39));
        let review = b.run("review --json --answers stored").json();
        assert_eq!(
            review["tasks"][0]["models"][0]["flips"],
            verdict == "review"
        );
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_file_that_is_no_table_is_scored_by_its_lines() {
    let b = with_grader("metric = \"numeric\"\ntolerance = 0.1\nfile = \"count.txt\"");
    refresh(&b).verdict("created");
    for (answer, passes) in [(" 46\r\n\n", true), ("47", false)] {
        b.write("answer/count.txt", answer);
        grade(&b).scores(f64::from(passes), passes);
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_tasks_own_verifier_gives_the_score_and_decides_on_losses() {
    let b = with_grader("verifier = true");
    refresh(&b).verdict("created");
    for (answer, score) in [(rows(39), 1.0), (rows(9), 0.25), (rows(40), 0.0)] {
        b.write("answer/a.tsv", answer);
        grade(&b).scores(score, score == 1.0);
    }
    std::fs::remove_file(b.path("answer/a.tsv")).unwrap();
    std::os::unix::fs::symlink("/gold/a.tsv", b.path("answer/a.tsv")).unwrap();
    grade(&b).scores(0.0, false);

    publish(&b, &[("a", rows(40).as_bytes())]);
    refresh(&b).verdict("accepted");
    publish(&b, &[("a", rows(39).as_bytes())]);
    refresh(&b)
        .verdict("review")
        .says("the losses alone would fail");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_verifier_that_is_at_fault_gives_no_score() {
    for (script, cause) in [
        ("exit 0", "wrote no reward"),
        ("echo 7 >/logs/verifier/reward.txt", "gave the reward `7`"),
        (
            "absent-program; echo 0 >/logs/verifier/reward.txt",
            "gives the gold itself a reward of 0",
        ),
        ("echo broken; exit 4", "broken"),
    ] {
        let b = with_grader("verifier = true");
        refresh(&b).verdict("created");
        b.write("tasks/t/tests/test.sh", script);
        b.commit_all();
        b.write("answer/a.tsv", rows(39));
        grade(&b).exits(1).says("another recipe");
        refresh(&b).verdict("unchanged");
        grade(&b).exits(1).says(cause);
    }
}
