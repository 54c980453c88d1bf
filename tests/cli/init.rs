//! `init`, and the manuals that are made from the arguments.

use crate::support::*;

fn empty() -> Benchmark {
    let b = Benchmark::without_git();
    std::fs::remove_file(b.path("refresh.toml")).unwrap();
    b
}

#[test]
fn a_new_benchmark_refreshes_offline_and_passes_its_check() {
    let transcript = Transcript::new("init_new");
    let b = empty();
    b.run("init").exits(0).shown_in(&transcript);
    for kind in [
        "bioproject",
        "ID_resolution",
        "mygene-query",
        "read-trim",
        "uniprot-features",
    ] {
        b.run(&format!("init --kind {kind} --task my-{kind}"))
            .exits(0);
    }
    assert_has(
        &b.read("tasks/my-read-trim/tests/test.sh"),
        "goldref grade my-read-trim ",
    );
    b.run("refresh --offline").exits(0).shown_in(&transcript);
    b.run("check").exits(0).shown_in(&transcript);
    assert!(b.has("gold/my-bioproject/runs.tsv") && b.server.count("") == 0);
}

#[test]
fn nothing_is_overwritten() {
    let transcript = Transcript::new("init_refused");
    let b = empty();
    b.run("init --with snakemake")
        .exits(0)
        .shown_in(&transcript);
    b.run("init").exits(0);
    b.write("refresh.toml", b.read("refresh.toml") + "# mine\n");
    b.write("workflow/Snakefile", "mine");
    let before = b.files("");
    b.run("init --with snakemake")
        .exits(0)
        .shown_in(&transcript);
    b.run("init --kind entrez-gene --with github")
        .exits(2)
        .shown_in(&transcript);
    b.run("init --kind entrez").exits(2).shown_in(&transcript);
    b.run("init --task ../out").exits(2).shown_in(&transcript);
    b.run("init --with slurm").exits(2).shown_in(&transcript);
    assert!(b.files("") == before);
}

#[test]
fn an_existing_benchmark_gets_settings_for_where_its_gold_is() {
    let transcript = Transcript::new("init_existing");
    for (tasks, gold, setting) in [
        ("tasks", "tasks/a/gold", "# With no gold_dir"),
        ("bench/db", "bench/db/a/tests/gold", "# With no gold_dir"),
        ("tasks", "golds/a", "gold_dir = \"golds/{task}\""),
        (
            "suite",
            "suite/a/expected",
            "gold_dir = \"suite/{task}/expected\"",
        ),
    ] {
        let b = empty();
        b.write(&format!("{tasks}/a/task.toml"), "");
        b.write(&format!("{gold}/out.tsv"), "x\n");
        assert_eq!(
            b.run("init --json").exits(0).shown_in(&transcript).json()["created"],
            json!(["refresh.toml"])
        );
        assert_has(
            &b.read("refresh.toml"),
            &format!("tasks_dir = \"{tasks}\"\n{setting}"),
        );
    }
    let b = empty();
    ["one/a/task.toml", "two/b/task.toml"]
        .iter()
        .for_each(|file| b.write(file, ""));
    b.run("init").exits(2).shown_in(&transcript);
    b.run("init --tasks-dir two").exits(0).shown_in(&transcript);
}

#[test]
fn the_command_reference_is_the_one_that_the_code_makes() {
    let made = empty().run("man --markdown").exits(0).stdout;
    assert!(
        made == include_str!("../../docs/commands.md"),
        "run `cargo run -- man --markdown > docs/commands.md`"
    );
}

#[test]
fn every_command_has_an_example_a_man_page_and_completions() {
    let b = empty();
    b.run("--version").exits(0).says(env!("CARGO_PKG_VERSION"));
    b.run("man").exits(0).says(".TH goldref 1");
    b.run("man -o man").exits(0);
    let (reference, script) = (
        b.run("man --markdown").stdout,
        b.run("completions fish").exits(0).stdout,
    );
    let commands: Vec<&str> = reference
        .lines()
        .filter_map(|line| line.strip_prefix("## goldref "))
        .collect();
    assert!(commands.len() > 20);
    for command in commands {
        b.run(&format!("{command} --help"))
            .exits(0)
            .says("Example")
            .says(&format!("  goldref {command}"));
        assert!(
            b.has(&format!("man/goldref-{}.1", command.replace(' ', "-"))),
            "{command}"
        );
        assert_has(
            &script,
            &format!("-a \"{}\"", command.rsplit(' ').next().unwrap()),
        );
    }
}
