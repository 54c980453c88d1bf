//! Made-up proteins that change, and the faults in serving them.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use crate::support::*;

/// The rows of a gold table, without its header.
pub type Rows = BTreeSet<String>;

/// Each task has the proteins whose accessions begin with its letter, under whatever name.
pub const TASKS: [char; 2] = ['P', 'Q'];
/// An input lists the first ten, and may gain the last.
pub const PROTEINS: usize = 11;

pub fn accession(task: char, number: usize) -> String {
    format!("{task}{number:05}")
}

pub fn row(accession: &str, site: u32) -> String {
    format!("{accession}\tSite\t{site}\t{site}")
}

#[derive(Clone)]
pub struct Upstream {
    /// Never empty, so a protein with no sites is always a fault.
    sites: BTreeMap<String, BTreeSet<u32>>,
}

impl Upstream {
    pub fn new() -> Self {
        let mut sites = BTreeMap::new();
        for task in TASKS {
            for number in 0..PROTEINS {
                sites.insert(accession(task, number), (1..=4).collect());
            }
        }
        Self { sites }
    }

    /// Adds, removes or moves `count` sites of one task.
    pub fn change(&mut self, task: char, count: usize, rng: &mut Rng) {
        for _ in 0..count {
            let accession = accession(task, rng.usize(..PROTEINS));
            let sites = self.sites.get_mut(&accession).unwrap();
            if rng.u8(..3) == 0 {
                let site = rng.choice(sites.clone()).unwrap();
                sites.remove(&site);
            }
            if sites.is_empty() || rng.u8(..4) > 0 {
                sites.insert(rng.u32(1..500));
            }
        }
    }

    /// The right gold for an input list.
    pub fn rows(&self, input: &str) -> Rows {
        let mut rows = Rows::new();
        for accession in input.lines() {
            rows.extend(
                self.sites[accession]
                    .iter()
                    .map(|site| row(accession, *site)),
            );
        }
        rows
    }

    pub fn serve(&self, server: &Server) {
        server.reset();
        let proteins = self.sites.iter();
        let proteins = proteins.map(|(accession, sites)| protein(accession, sites.clone()));
        server.world().services.proteins = proteins.collect();
    }
}

/// Spoils the responses for one task, and says how. Rows that are missing from a first gold are past
/// anyone's knowing, so that fault comes only if the task `has_gold`.
pub fn inject_fault(server: &Server, task: char, has_gold: bool, rng: &mut Rng) -> &'static str {
    let pattern = accession(task, 0);
    let times = rng.choice([1, 1, 2, ALWAYS]).unwrap();
    match rng.u8(..if has_gold { 6 } else { 4 }) {
        0 => {
            server.answer(&pattern, times, Reply::new(503, ""));
            "fault: 503"
        }
        1 => {
            server.answer(&pattern, times, Reply::html());
            "fault: an error page"
        }
        2 => {
            server.alter(&pattern, times, |_, reply| Reply {
                body: reply.body.slice(..reply.body.len() / 2),
                ..reply
            });
            "fault: half a body"
        }
        3 => {
            alter_entries(server, &pattern, times, |entries| drop(entries.remove(0)));
            "fault: an entry is left out"
        }
        _ => {
            alter_entries(server, &pattern, times, |entries| {
                entries[0]["features"] = json!([])
            });
            "fault: an entry has no features"
        }
    }
}

fn alter_entries(server: &Server, pattern: &str, times: usize, change: fn(&mut Vec<Value>)) {
    server.alter(pattern, times, move |_, reply| {
        let mut body: Value = serde_json::from_slice(&reply.body).unwrap();
        let Some(entries) = body["results"].as_array_mut() else {
            return Reply::new(503, "");
        };
        change(entries);
        Reply {
            body: body.to_string().into(),
            ..reply
        }
    });
}
