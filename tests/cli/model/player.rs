//! Picks each step, and carries it out.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::judge::{Judge, Mandate};
use super::upstream::{PROTEINS, Rows, TASKS, Upstream, accession, inject_fault, row};
use crate::support::*;

const HEADER: &str = "accession\ttype\tstart\tend\n";

pub struct Player {
    seed: u64,
    rng: Rng,
    upstream: Upstream,
    judge: Judge,
    mandate: Mandate,
    /// By the task's name: the id of the last candidate that came of no fault, and its right rows.
    candidates: BTreeMap<String, (String, Rows)>,
    renames: u32,
    /// All that has happened.
    pub events: Vec<String>,
    benchmark: std::rc::Rc<Benchmark>,
}

impl Player {
    pub fn new(seed: u64) -> Self {
        let b = Benchmark::new();
        for task in TASKS {
            let input = (0..PROTEINS - 1).map(|number| accession(task, number) + "\n");
            b.task(
                &format!("{task}000"),
                "uniprot-features",
                "",
                &input.collect::<String>(),
            );
        }
        b.commit_all();
        let upstream = Upstream::new();
        upstream.serve(&b.server);
        b.refresh().exits(0);
        b.add_branch("one");
        b.add_branch("two");
        assert!(b.switch("one"));
        let mut player = Self {
            seed,
            rng: Rng::with_seed(seed),
            upstream,
            judge: Judge::default(),
            mandate: Mandate::default(),
            candidates: BTreeMap::new(),
            renames: 0,
            events: Vec::new(),
            benchmark: b.into(),
        };
        player.submit_to_judge();
        player
    }

    pub fn step(&mut self) {
        let b = &*self.benchmark.clone();
        self.mandate = Mandate {
            branch: b.branch(),
            ..Mandate::default()
        };
        let task = self.rng.choice(TASKS).unwrap();
        let event = match self.rng.u8(..100) {
            0..24 => {
                let count = self.rng.choice([1, 1, 2, 3, 15]).unwrap();
                self.upstream.change(task, count, &mut self.rng);
                "upstream changes"
            }
            24..64 => self.refresh(b, task),
            64..76 => self.accept(b),
            76..79 => {
                b.run(&format!("reject {}", name_of(b, task)));
                "reject"
            }
            79..85 => self.revert(b),
            85..91 => self.tidy_up(b),
            _ => self.use_git(b, task),
        };
        self.events.push(event.into());
        self.submit_to_judge();
    }

    fn submit_to_judge(&mut self) {
        match self
            .judge
            .judge(&self.benchmark, &self.upstream, &self.mandate)
        {
            Ok(events) => self.events.extend(events),
            Err(broken) => {
                // The repository is kept, to be looked into.
                std::mem::forget(self.benchmark.clone());
                let (seed, folder) = (self.seed, self.benchmark.path(""));
                let events = self.events.join("\n");
                panic!(
                    "seed {seed} in {} : {broken}, after:\n{events}",
                    folder.display()
                )
            }
        }
    }

    fn refresh(&mut self, b: &Benchmark, task: char) -> &'static str {
        self.upstream.serve(&b.server);
        let (arguments, event) = match self.rng.u8(..8) {
            0 => ("refresh --json --no-commit", "refresh with no commit"),
            _ => ("refresh --json", "refresh"),
        };
        let mut is_faulty = false;
        let outcome = match self.rng.u8(..10) {
            0..3 => {
                // A request of either task, so that the other's gold may be written already.
                let pattern = accession(self.rng.choice(TASKS).unwrap(), 0);
                b.run_while(arguments, &pattern, || {
                    let event = self.use_git(b, task);
                    self.events.push(format!("{event} meanwhile"));
                })
            }
            3..6 => {
                let has_gold = b.has(&gold_of(b, task));
                let fault = inject_fault(&b.server, task, has_gold, &mut self.rng);
                self.events.push(fault.into());
                is_faulty = true;
                b.run(arguments)
            }
            _ => b.run(arguments),
        };
        assert!((0..=3).contains(&outcome.code), "{}", outcome.stderr);
        for task in outcome.json()["tasks"].as_array().into_iter().flatten() {
            self.events
                .push(format!("verdict {}", task["verdict"].as_str().unwrap()));
            let name = task["task"].as_str().unwrap();
            let input = format!("tasks/{name}/data/ids.txt");
            if let Some(id) = task["candidate"].as_str()
                && !is_faulty
                && b.has(&input)
            {
                let rows = self.upstream.rows(&b.read(&input));
                self.candidates.insert(name.into(), (id.into(), rows));
            }
        }
        event
    }

    /// The user may be late: the candidate may have been replaced, or the branch switched.
    fn accept(&mut self, b: &Benchmark) -> &'static str {
        let Some(name) = self.rng.choice(self.candidates.keys()).cloned() else {
            return "nothing to accept";
        };
        let (id, rows) = self.candidates.remove(&name).unwrap();
        b.run(&format!("accept {name} --reason seen --candidate {id}"));
        self.mandate.approval = Some((name, rows));
        "accept"
    }

    fn revert(&mut self, b: &Benchmark) -> &'static str {
        if !b.last_commit().0.starts_with("refresh: ") || !b.status().is_empty() {
            return "nothing to revert";
        }
        b.revert();
        "revert"
    }

    /// Commits or discards whatever is uncommitted.
    fn tidy_up(&mut self, b: &Benchmark) -> &'static str {
        self.judge.edits.clear();
        if self.rng.bool() {
            b.commit_all();
            return "commit everything";
        }
        for (name, status) in b.status() {
            if status.is_wt_new() {
                std::fs::remove_file(b.path(&name)).unwrap();
            }
        }
        b.reset_to("HEAD");
        "discard everything"
    }

    /// What a user may do at any time, also while a refresh runs.
    fn use_git(&mut self, b: &Benchmark, task: char) -> &'static str {
        let name = name_of(b, task);
        let gold = gold_of(b, task);
        let input = format!("tasks/{name}/data/ids.txt");
        let is_clean = b.status().iter().all(|(path, _)| !path.contains(&name));
        match self.rng.u8(..12) {
            0..3 if is_clean && b.has(&gold) => {
                let mut theirs = self.upstream.clone();
                theirs.change(task, 25, &mut self.rng);
                b.write(&gold, table_of(theirs.rows(&b.read(&input))));
                b.commit(&[&gold]);
                self.mandate.off_limits.insert(name);
                "pull"
            }
            3 if b.has(&gold) => {
                let edited =
                    b.read(&gold) + &row(&accession(task, 0), self.rng.u32(1000..9999)) + "\n";
                b.write(&gold, &edited);
                self.judge.edits.insert(gold, edited);
                "hand edit"
            }
            4 | 5 => {
                let last = accession(task, PROTEINS - 1) + "\n";
                let listed = b.read(&input);
                match listed.strip_suffix(&last) {
                    Some(shorter) => b.write(&input, shorter),
                    None => b.write(&input, listed.clone() + &last),
                }
                b.commit(&[&input]);
                self.mandate.off_limits.insert(name);
                "new input"
            }
            6 | 7 if self.judge.edits.is_empty() => {
                b.switch(if b.branch() == "one" { "two" } else { "one" });
                "switch"
            }
            8 | 9 if is_clean => {
                self.renames += 1;
                let new_name = format!("{task}{:03}", self.renames);
                b.rename(&format!("tasks/{name}"), &format!("tasks/{new_name}"));
                if b.has(&gold) && self.rng.bool() {
                    b.rename(&format!("gold/{name}"), &format!("gold/{new_name}"));
                }
                "rename"
            }
            _ => {
                b.write("notes.txt", self.rng.u64(..).to_string());
                b.commit(&["notes.txt"]);
                "unrelated commit"
            }
        }
    }
}

/// The task's name on this branch.
fn name_of(b: &Benchmark, task: char) -> String {
    let mut files = b.files("tasks").into_keys();
    files.find(|name| name.starts_with(task)).unwrap()[..4].into()
}

fn gold_of(b: &Benchmark, task: char) -> String {
    format!("gold/{}/features.tsv", name_of(b, task))
}

fn table_of(rows: Rows) -> String {
    rows.iter()
        .fold(HEADER.into(), |table, row| table + row + "\n")
}
