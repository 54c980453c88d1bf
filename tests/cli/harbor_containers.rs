//! Whole evaluation cycles in the real Harbor, on the real engine. No container has a network.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use sha2::{Digest, Sha256};

use crate::bundled::bundled;
use crate::containers::docker;
use crate::questions;
use crate::support::*;

/// `.ci/run containers` makes it, with the packages that the task image installs.
const BASE_IMAGE: &str = "localhost/goldref-test-tools";
const TASKS: usize = 11;

struct TaskImage(String);

impl TaskImage {
    fn build(&self, dir: &Path) {
        // Were it missing, the engine would try to pull it.
        docker(&["image", "inspect", BASE_IMAGE]);
        let base = format!("BASE_IMAGE={BASE_IMAGE}");
        docker(&[
            "build",
            "--network=none",
            "--build-arg",
            &base,
            "--tag",
            &self.0,
            dir.to_str().unwrap(),
        ]);
    }
}

impl Drop for TaskImage {
    fn drop(&mut self) {
        let _ = Command::new("docker")
            .args(["image", "rm", &self.0])
            .output();
    }
}

/// Runs a job, and gives each task's trial folder and rewards.
fn harbor(b: &Benchmark, job: &str, arguments: &str) -> BTreeMap<String, (String, Value)> {
    let mut command = b.program("harbor");
    command
        .args([
            "run",
            "--quiet",
            "--n-concurrent",
            "4",
            "--jobs-dir",
            "../jobs",
            "--job-name",
            job,
        ])
        .args(arguments.split_whitespace())
        .env("HARBOR_TELEMETRY", "off")
        .env("LITELLM_LOCAL_MODEL_COST_MAP", "True")
        .env("PYTHONDONTWRITEBYTECODE", "1")
        .env(
            "PYTHONPATH",
            Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/programs"),
        )
        .envs(std::env::vars().filter(|(name, _)| name.starts_with("DOCKER_")));
    Outcome::of(&mut command).exits(0);
    let mut trials = BTreeMap::new();
    for entry in std::fs::read_dir(b.path(&format!("../jobs/{job}"))).unwrap() {
        let dir = format!("../jobs/{job}/{}", entry.unwrap().file_name().display());
        if b.path(&dir).is_dir() {
            let result = b.json(&format!("{dir}/result.json"));
            assert_eq!(result["exception_info"], Value::Null, "{dir}");
            let task = result["task_name"].as_str().unwrap().into();
            trials.insert(task, (dir, result["verifier_result"]["rewards"].clone()));
        }
    }
    trials
}

#[track_caller]
fn assert_rewards(
    b: &Benchmark,
    trials: &BTreeMap<String, (String, Value)>,
    count: usize,
    reward: f64,
) {
    assert_eq!(trials.len(), count);
    for (task, (dir, rewards)) in trials {
        let logs = b.files(b.path(dir));
        let logs = logs.iter().filter(|(name, _)| name.ends_with(".txt"));
        let logs: Vec<_> = logs
            .map(|(name, bytes)| (name, String::from_utf8_lossy(bytes)))
            .collect();
        let rewards = rewards.as_object().unwrap();
        assert_eq!(
            (rewards.len(), rewards["reward"].as_f64()),
            (1, Some(reward)),
            "{task}: {logs:#?}"
        );
    }
}

/// The bundled tasks, `init`'s script, a script with files in other places, and two made-up questions.
fn benchmark() -> Benchmark {
    let b = bundled(&["tasks", "gold", "offline_fixtures"]).with_engine();
    b.run("init --kind oracle").exits(0);
    let recipe = "[metadata.refresh]\nkind = \"oracle\"\nproxy = \"strict\"\noutputs = [\"/app/count.txt\"]\n\
                  inputs = { \"term.txt\" = \"/srv/term.txt\" }\ngrade = { metric = \"exact\" }\n\
                  [environment]\nnetwork_mode = \"allowlist\"\nallowed_hosts = [\"db.invalid\"]\n";
    b.write("tasks/placed/task.toml", recipe);
    b.write("tasks/placed/term.txt", "t9");
    b.write("tasks/placed/instruction.md", "Count the term.\n");
    b.write("tasks/placed/solution/solve.sh", "#!/bin/bash\ncurl -sf \"https://db.invalid/count?term=$(cat /srv/term.txt)\" >/app/count.txt\n");
    b.write(questions::FILE, questions::questions(1..=2));
    let set = questions::table("s", questions::FILE, ".[].answer", "instruction = '.prose'");
    b.write("refresh.toml", b.read("refresh.toml") + &set);
    b.commit_all();
    b.run("refresh --fixtures --sandbox bubblewrap --only s --only placed --only count-by-script")
        .exits(0);
    b
}

fn assert_nothing_was_found(b: &Benchmark, task: &str, trial: &str) {
    let found = b.read(&format!("{trial}/agent/found.txt"));
    assert_has(&found, "== files\n== digests\n");
    assert_has(&found, "== networks\nlo\n== solve\nrefused\n");
    for gold in b
        .files(b.path(&format!("../cycle-1/{task}/tests/gold")))
        .values()
    {
        assert!(
            !found.contains(&hex::encode(Sha256::digest(gold))),
            "{task}: {found}"
        );
    }
    if task == "entrez-gene-lookup" {
        assert_has(&found, "/app/data/symbols.txt");
        assert_has(&found, "<Id>7157</Id>");
    }
}

#[test]
#[ignore = "needs Docker and Harbor"]
fn two_cycles_run_from_refresh_to_leaderboard() {
    let b = benchmark();
    let image = TaskImage(format!(
        "localhost/goldref-test-task:{}",
        std::process::id()
    ));
    let export = |arguments: &str| {
        b.run(&format!(
            "export --sandbox bubblewrap --image {} {arguments}",
            image.0
        ))
        .exits(0)
    };
    export("../cycle-1 --offline");
    image.build(&b.path("../cycle-1/.image"));
    let started = jiff::Timestamp::now().as_second().to_string();

    assert_rewards(
        &b,
        &harbor(&b, "solved", "-p ../cycle-1 -a oracle"),
        TASKS,
        1.0,
    );
    assert_rewards(&b, &harbor(&b, "idle", "-p ../cycle-1 -a nop"), TASKS, 0.0);
    let snooped = harbor(&b, "snooped", "-p ../cycle-1 -a snoop:Snoop");
    assert_rewards(&b, &snooped, TASKS, 0.0);
    for (task, (trial, _)) in &snooped {
        assert_nothing_was_found(&b, task, trial);
    }

    questions::serve(&b, json!({"t1": 104}));
    b.run("refresh --json --only s").verdict("accepted");
    export("../cycle-2 --offline --only s");
    assert_rewards(&b, &harbor(&b, "again", "-p ../cycle-2 -a oracle"), 2, 1.0);

    let board = b.run("leaderboard ../jobs --json").exits(0).json();
    let gold_of_set = |cycle: &Value| cycle["offline"][0]["tasks"]["s"]["gold_digest"].clone();
    let [second, first] = [0, 1].map(|index| &board["cycles"][index]);
    assert_ne!(gold_of_set(first), gold_of_set(second));
    assert_eq!(second["gold_commit"], b.head());
    let ranking = |cycle: &Value| -> Vec<Value> {
        let models = cycle["offline"].as_array().unwrap().iter();
        models
            .map(|model| {
                json!([
                    model["label"],
                    model["mean"],
                    model["tasks"].as_object().unwrap().len()
                ])
            })
            .collect()
    };
    let idle = |tasks| {
        [
            json!(["nop (offline)", 0.0, tasks]),
            json!(["snoop (offline)", 0.0, tasks]),
        ]
    };
    for (cycle, idle_tasks) in [(first, 10), (second, 9)] {
        assert_eq!(ranking(cycle)[0], json!(["oracle (offline)", 1.0, 10]));
        assert_eq!(ranking(cycle)[1..], idle(idle_tasks));
        assert_eq!(cycle["live"], json!([]));
    }

    // A live export has Harbor upload the inputs. Harbor's own `no-network` would pull images, so compose stands in.
    export("../live --only count-by-script");
    let settings = "../live/count-by-script/task.toml";
    b.write(settings, b.read(settings).replace("no-network", "public"));
    b.write(
        "../sealed.yaml",
        "services: {main: {network_mode: none, init: true}}",
    );
    assert_rewards(
        &b,
        &harbor(
            &b,
            "live",
            "-p ../live -a oracle --extra-docker-compose ../sealed.yaml",
        ),
        1,
        1.0,
    );

    let now = jiff::Timestamp::now().as_second().to_string();
    assert_eq!(
        docker(&[
            "events",
            "--since",
            &started,
            "--until",
            &now,
            "--filter",
            "event=pull"
        ]),
        ""
    );
}
