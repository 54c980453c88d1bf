//! Mistakes in configuration: all at once, with file and line, before any request.

use crate::support::*;

#[test]
fn every_mistake_is_reported_together_and_nothing_changes() {
    let b = Benchmark::new();
    b.write("refresh.toml", "gold_dir = \"gold\"\n[drift]\ntreshold = 0.1\n[network]\nretries = -1\n");
    b.task("a", "entrez-gene", "taxon = \"human\"\nthreshold = 15", "TP53\n1-Mar\n");
    b.task("b", "uniprot-feature", "", "P05067");
    b.task("c", "bioproject", "exclude_run = []\nhosts = [\n  \"https://x.org/\",\n]", "PRJNA1\nPRJNA10O002\n");
    b.task("d", "mygene-query", "fields = [\"_score\"]", "");
    b.task("e", "uniprot-features", "types = [\"Disulfide\"]", "P05067");
    b.write("tasks/f/task.toml", "[metadata]\nname = \"open\n");
    b.write("tasks/g/task.toml", "[metadata.refersh]\nkind = \"bioproject\"\n");
    b.task("h", "id-resolution", "taxon = 9940", "TP53");
    b.task("i", "bioproject", "input = \"data/absent.txt\"", "");
    b.commit_all();
    let before = b.files("");

    let outcome = b.run("refresh --json").exits(2);
    let expected = [
        "refresh.toml:1: `gold_dir` must hold {task}",
        "refresh.toml:3: unknown key `treshold` in [drift]; did you mean `threshold`?",
        "refresh.toml:5: `retries` must be a whole number",
        "tasks/a/data/ids.txt:2: `1-Mar` is a date",
        "tasks/a/task.toml:8: `taxon` must be an NCBI taxonomy id",
        "tasks/a/task.toml:9: `threshold` must be a fraction",
        "tasks/b/task.toml:6: `kind` cannot be `uniprot-feature`; did you mean `uniprot-features`?",
        "tasks/c/data/ids.txt:2: `PRJNA10O002` is not a BioProject accession",
        "tasks/c/task.toml:8: unknown key `exclude_run` in [metadata.refresh]; did you mean `exclude_runs`?",
        "tasks/c/task.toml:10: `https://x.org/` is not a host",
        "tasks/d/task.toml:5: [metadata.refresh] lacks `query`",
        "tasks/d/task.toml:8: `_score` moves",
        "tasks/e/task.toml:8: `Disulfide` is not a UniProt feature type; did you mean `Disulfide bond`?",
        "tasks/f/task.toml:2: is not valid TOML",
        "tasks/g/task.toml:1: `refersh` has no effect here",
        "tasks/h/task.toml:8: Ensembl's name for taxon 9940",
        "tasks/i/task.toml:8: `input` names tasks/i/data/absent.txt, which is not a file",
    ];
    expected.iter().for_each(|message| assert_has(&outcome.stderr, message));
    assert_eq!(outcome.json()["problems"].as_array().unwrap().len(), expected.len(), "{}", outcome.stderr);
    assert_eq!((b.server.count(""), b.files("")), (0, before));
}

#[test]
fn an_only_that_matches_no_task_is_a_mistake() {
    let b = Benchmark::with_task("uniprot-features", "", "P00001");
    b.task("entrez", "entrez-gene", "", "TP53");
    b.run("refresh --only t --only entres").exits(2).says("there is no task `entres`").says("did you mean `entrez`?");
    assert_eq!(b.server.count(""), 0);
}

#[test]
fn bad_places_are_mistakes() {
    let b = Benchmark::new();
    b.run("refresh").exits(2).says("tasks: cannot be read as the folder of tasks");
    b.run("refresh -C nowhere").exits(2).says("cannot work in nowhere");
    b.run("refresh --mirror localhost:80").exits(2).says("a mirror is an http or https URL");
}

#[test]
fn a_network_task_without_a_recipe_is_not_passed_over_in_silence() {
    let b = Benchmark::new();
    b.write("tasks/t/task.toml", "[environment]\nnetwork = \"restricted\"\n");
    b.refresh().fails_with("there is no tasks/t/solution/solve.sh");
}

#[test]
fn settings_may_have_a_byte_order_mark_and_crlf() {
    let b = Benchmark::with_sites(5);
    for name in ["refresh.toml", "tasks/t/task.toml"] {
        b.write(name, format!("\u{feff}{}", b.read(name).replace('\n', "\r\n")));
    }
    b.refresh().verdict("unchanged");
}
