//! The commands of `docs/guide.md`, run in one shell as a reader runs them.

use std::net::TcpListener;
use std::path::Path;

use crate::support::transcript::masked;
use crate::support::*;

const GUIDE: &str = include_str!("../../../docs/guide.md");
/// Of the guide's made-up database.
const PORT: &str = "8765";
const END_OF_BLOCK: &str = "--- end of block ---\n";

/// An `sh` block of the page, and the `text` block after it, if there is one.
struct Example {
    commands: &'static str,
    output: Option<&'static str>,
}

fn examples() -> Vec<Example> {
    let mut examples: Vec<Example> = Vec::new();
    // Every second part lies between two fences.
    for block in GUIDE.split("\n```").skip(1).step_by(2) {
        let (language, content) = block.split_once('\n').unwrap();
        match language {
            "sh" => examples.push(Example {
                commands: content,
                output: None,
            }),
            "text" => examples.last_mut().unwrap().output = Some(content),
            // Docker and Harbor, which the tests in containers run.
            "sh no-run" => {}
            other => panic!("the guide has a block of `{other}`, which nothing would check"),
        }
    }
    examples
}

/// Stops at the first command whose exit code is not 0, or not the one that its comment gives.
fn script(examples: &[Example]) -> String {
    // The guide starts a server, which must not outlive a failure.
    let mut script = String::from("set -e\ntrap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n");
    for example in examples {
        for line in example.commands.lines() {
            script += &match line.split_once("# exit code ") {
                Some((command, code)) => {
                    format!("code=0; {command} || code=$?; test $code = {code}\n")
                }
                None => format!("{line}\n"),
            };
        }
        script += &format!("printf %s '{END_OF_BLOCK}'\n");
    }
    script
}

fn free_port() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.local_addr().unwrap().port().to_string()
}

#[test]
#[ignore = "needs git, bubblewrap, curl, jq and python3"]
fn the_guides_commands_print_what_it_shows() {
    let b = Benchmark::without_git().with_programs();
    let identity = "[user]\nname = Test\nemail = test@example.org\n";
    std::fs::write(b.home.path().join(".gitconfig"), identity).unwrap();
    let empty_folder = b.home.path().join("guide");
    std::fs::create_dir(&empty_folder).unwrap();
    let binaries = Path::new(env!("CARGO_BIN_EXE_goldref")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());

    let examples = examples();
    let script = script(&examples).replace(PORT, &free_port());
    let mut shell = b.program("bash");
    shell.args(["-c", &script]);
    shell.current_dir(empty_folder).env("PATH", path);
    let outcome = Outcome::of(&mut shell).exits(0);

    let outputs: Vec<&str> = outcome.stdout.split_terminator(END_OF_BLOCK).collect();
    assert_eq!(outputs.len(), examples.len(), "{}", outcome.stdout);
    for (example, printed) in examples.iter().zip(outputs) {
        if let Some(shown) = example.output {
            let (printed, shown) = (masked(printed.trim_end()), masked(shown));
            let commands = example.commands;
            assert!(
                printed == shown,
                "{commands}\n\nprints:\n{printed}\n\nbut the guide shows:\n{shown}"
            );
        }
    }
}
