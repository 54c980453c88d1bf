//! Whether the services answer as goldref expects, and what this machine has.

use std::path::PathBuf;
use std::time::Duration;

use futures_util::future::join_all;
use serde::Serialize;

use crate::config::Settings;
use crate::drift::Source;
use crate::error::Result;
use crate::files::find_program;
use crate::http::{AllowList, Identity, Policy, Session};
use crate::progress::Event;
use crate::services::probe::Service;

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
    /// Whether any service did not answer as expected. A missing program is no failure.
    pub fn has_failure(&self) -> bool {
        self.services.iter().any(|tried| !tried.ok)
    }
}

/// Sends one small request to each service, and looks for the optional programs on `PATH`.
pub fn doctor(settings: &Settings) -> Result<Diagnosis> {
    let identity = Identity::from_env()?;
    let has_key = identity.has_key();
    let (services, source) = if settings.offline {
        (Vec::new(), Source::Live)
    } else {
        Settings::block_on(try_services(settings, identity))?
    };
    let at_ncbi = || {
        services.iter().filter(|tried| {
            [Service::NcbiGene.name(), Service::Sra.name()].contains(&tried.service)
        })
    };
    let api_key = match has_key {
        false => "unset",
        _ if at_ncbi().any(|tried| {
            tried
                .reason
                .as_ref()
                .is_some_and(|reason| reason.contains("NCBI_API_KEY"))
        }) =>
        {
            "refused"
        }
        _ if source == Source::Live && at_ncbi().any(|tried| tried.ok) => "accepted",
        _ => "untried",
    };
    let notes = [
        settings
            .offline
            .then_some("goldref is offline, so no service was asked."),
        (settings.mirror.is_some() && !settings.offline)
            .then_some("A mirror was asked, and not the services themselves."),
    ];
    let programs = PROGRAMS.map(|(name, needed_for)| Program {
        name,
        path: find_program(name),
        needed_for,
    });
    Ok(Diagnosis {
        services,
        api_key,
        programs: programs.into(),
        notes: notes.into_iter().flatten().collect(),
    })
}

async fn try_services(settings: &Settings, identity: Identity) -> Result<(Vec<Tried>, Source)> {
    settings.progress.emit(Event::Stage("Asking the services"));
    let policy = Policy {
        retries: 0,
        timeout: Duration::from_secs(60),
        is_brisk: true,
        ..Policy::default()
    };
    let http = Session::new(
        policy,
        identity,
        settings.mirror.clone(),
        settings.progress.clone(),
    )
    .live(AllowList::of_services())?;
    let ask = async |service: Service| {
        let reason = service
            .probe(&http)
            .await
            .err()
            .map(|fault| fault.to_string());
        Tried {
            service: service.name(),
            ok: reason.is_none(),
            reason,
        }
    };
    Ok((join_all(Service::ALL.map(ask)).await, http.source()))
}
