//! Whether the services respond as goldref expects, and what this machine has.

use std::path::PathBuf;
use std::time::Duration;

use futures_util::future::join_all;
use serde::Serialize;

use crate::config::Settings;
use crate::drift::Source;
use crate::error::Result;
use crate::files::find_program;
use crate::http::{Fault, HostRules, Policy, Session};
use crate::progress::Event;
use crate::services::{self, SERVICES};

const PROGRAMS: [(&str, &str); 7] = [
    ("git", "repositories with hooks, signing or LFS"),
    ("fasterq-dump", "runs that ENA lacks"),
    ("kdbmeta", "runs that ENA lacks"),
    ("sra-stat", "runs that ENA lacks"),
    ("docker", "`oracle` tasks in their image"),
    ("podman", "`oracle` tasks in their image"),
    ("bwrap", "`oracle` tasks with this machine's programs"),
];

/// What [`doctor`] found.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Diagnosis {
    /// Empty when goldref is offline.
    pub(crate) services: Vec<Tried>,
    /// `unset`, `accepted`, `refused` or `untried`.
    pub(crate) api_key: &'static str,
    pub(crate) programs: Vec<Program>,
    pub(crate) notes: Vec<&'static str>,
}

#[derive(Debug, Serialize)]
pub struct Tried {
    pub service: &'static str,
    pub ok: bool,
    pub reason: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Program {
    pub name: &'static str,
    pub path: Option<PathBuf>,
    pub needed_for: &'static str,
}

impl Diagnosis {
    /// Whether any service did not respond as expected. A missing program is no failure.
    pub fn has_failure(&self) -> bool {
        self.services.iter().any(|tried| !tried.ok)
    }
}

/// Sends one small request to each service, and looks for the optional programs on `PATH`.
pub fn doctor(settings: &Settings) -> Result<Diagnosis> {
    let rules = services::host_rules()?;
    let has_key = SERVICES
        .iter()
        .any(|service| rules.has_key(service.hosts().api));
    let mut probes = Vec::new();
    let mut notes = Vec::new();
    if settings.offline {
        notes.push("goldref is offline, so no service was asked.");
    } else {
        probes = Settings::block_on(probe_services(settings, rules))?;
        if settings.mirror.is_some() {
            notes.push("A mirror was asked, and not the services themselves.");
        }
    }
    let programs = PROGRAMS.map(|(name, needed_for)| Program {
        name,
        path: find_program(name),
        needed_for,
    });
    Ok(Diagnosis {
        api_key: if has_key { key_state(&probes) } else { "unset" },
        services: probes.into_iter().map(Tried::from).collect(),
        programs: programs.into(),
        notes,
    })
}

struct Probe {
    service: &'static str,
    /// Whether the key went to a live service, so that success says something about it.
    tests_key: bool,
    fault: Option<Fault>,
}

impl From<Probe> for Tried {
    fn from(probe: Probe) -> Self {
        Self {
            service: probe.service,
            ok: probe.fault.is_none(),
            reason: probe.fault.map(|fault| fault.to_string()),
        }
    }
}

fn key_state(probes: &[Probe]) -> &'static str {
    let mut faults = probes.iter().flat_map(|probe| &probe.fault);
    if faults.any(|fault| fault.is_about_key) {
        return "refused";
    }
    if probes
        .iter()
        .any(|probe| probe.tests_key && probe.fault.is_none())
    {
        return "accepted";
    }
    "untried"
}

async fn probe_services(settings: &Settings, rules: HostRules) -> Result<Vec<Probe>> {
    settings.progress.emit(Event::Stage("Asking the services"));
    let policy = Policy {
        retries: 0,
        timeout: Duration::from_secs(60),
        is_brisk: true,
        ..Policy::default()
    };
    let session = Session::new(
        policy,
        rules,
        settings.mirror.clone(),
        settings.progress.clone(),
    );
    let http = session.live(services::allow_list())?;
    let outcomes = join_all(SERVICES.iter().map(|service| service.probe(&http))).await;

    let is_live = http.source() == Source::Live;
    let mut probes = Vec::new();
    for (service, outcome) in SERVICES.iter().zip(outcomes) {
        probes.push(Probe {
            service: service.name(),
            tests_key: is_live && http.rules().has_key(service.hosts().api),
            fault: outcome.err(),
        });
    }
    Ok(probes)
}
