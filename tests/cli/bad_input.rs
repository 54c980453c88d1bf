//! Mistakes in configuration: all at once, with file and line, before any request.

use crate::support::*;

#[test]
fn every_mistake_is_reported_together_and_nothing_changes() {
    let transcript = Transcript::new("refresh_bad_recipes");
    let b = Benchmark::new();
    b.write(
        "refresh.toml",
        "gold_dir = \"gold\"\n[drift]\ntreshold = 0.1\n[network]\nretries = -1\n",
    );
    b.task(
        "a",
        "entrez-gene",
        "taxon = \"human\"\nthreshold = 15",
        "TP53\n1-Mar\n",
    );
    b.task("b", "uniprot-feature", "", "P05067");
    b.task(
        "c",
        "bioproject",
        "exclude_run = []\nhosts = [\n  \"https://x.org/\",\n]",
        "PRJNA1\nPRJNA10O002\n",
    );
    b.task("d", "mygene-query", "fields = [\"_score\"]", "");
    b.task("e", "uniprot-features", "types = [\"Disulfide\"]", "P05067");
    b.write("tasks/f/task.toml", "[metadata]\nname = \"open\n");
    b.write(
        "tasks/g/task.toml",
        "[metadata.refersh]\nkind = \"bioproject\"\n",
    );
    b.task("h", "id-resolution", "taxon = 9940", "TP53");
    b.task("i", "bioproject", "input = \"data/absent.txt\"", "");
    b.commit_all();
    let before = b.files("");

    let outcome = transcript.both_forms(&b, "refresh").exits(2);
    assert_eq!(
        outcome.json()["problems"].as_array().unwrap().len(),
        17,
        "{}",
        outcome.stderr
    );
    assert_eq!((b.server.count(""), b.files("")), (0, before));
}

#[test]
fn an_only_that_matches_no_task_is_a_mistake() {
    let b = Benchmark::with_task("uniprot-features", "", "P00001");
    b.task("entrez", "entrez-gene", "", "TP53");
    b.run("refresh --only t --only entres")
        .exits(2)
        .snapshot("refresh_unknown_task");
    assert_eq!(b.server.count(""), 0);
}

#[test]
fn bad_places_are_mistakes() {
    let transcript = Transcript::new("refresh_bad_places");
    let b = Benchmark::new();
    b.run("refresh").exits(2).shown_in(&transcript);
    b.run("refresh --no-such-flag")
        .exits(2)
        .shown_in(&transcript);
    b.run("refresh -C nowhere").exits(2).shown_in(&transcript);
    b.run("refresh --mirror localhost:80")
        .exits(2)
        .shown_in(&transcript);
}

#[test]
fn a_network_task_without_a_recipe_is_not_passed_over_in_silence() {
    let b = Benchmark::new();
    b.write(
        "tasks/t/task.toml",
        "[environment]\nnetwork = \"restricted\"\n",
    );
    b.refresh()
        .verdict("failed")
        .snapshot("refresh_without_recipe");
}

#[test]
fn settings_may_have_a_byte_order_mark_and_crlf() {
    let b = Benchmark::with_sites(5);
    for name in ["refresh.toml", "tasks/t/task.toml"] {
        b.write(
            name,
            format!("\u{feff}{}", b.read(name).replace('\n', "\r\n")),
        );
    }
    b.refresh().verdict("unchanged");
}

#[test]
fn a_mistake_in_the_arguments_is_json_of_the_kind_input() {
    let b = Benchmark::without_git();
    let transcript = Transcript::new("bad_arguments");
    for arguments in [
        "check -C missing",
        "check --mirror nowhere",
        "check --olny t",
    ] {
        let outcome = transcript.both_forms(&b, arguments).exits(2);
        assert_eq!(outcome.json()["error_kind"], "input");
    }
}
