//! Looking up the identifiers that an answer has and the gold lacks. It tells an answer that is
//! newer than the gold from one that is invented, and never changes the score.

use std::collections::BTreeSet;
use std::time::Duration;

use futures_util::future::join_all;
use serde::Serialize;

use crate::config::Settings;
use crate::error::{Error, Result};
use crate::fixtures::FixtureSet;
use crate::http::{AllowList, Http, Identity, Policy, Session};
use crate::kinds::LoadedTask;
use crate::progress::Event;
use crate::services::Id;

/// They are all under way at once, so that an outage costs the time of one.
const MOST_LOOKUPS: usize = 50;
const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug, Serialize)]
pub struct Confirmation {
    pub id: String,
    pub service: &'static str,
    pub status: Existence,
    /// Why it is unconfirmed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Existence {
    Existing,
    NotExisting,
    Unconfirmed,
}

pub(super) fn look_up(
    settings: &Settings,
    plan: Option<&LoadedTask>,
    ids: Vec<Id>,
) -> Result<Vec<Confirmation>> {
    let ids = BTreeSet::from_iter(ids);
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    Settings::block_on(async {
        settings
            .progress
            .emit(Event::Stage("Looking up identifiers that the gold lacks"));
        let http = connect(settings, plan).map_err(|error| error.to_string());
        let confirm = async |(index, id): (usize, &Id)| {
            let exists = match &http {
                _ if index >= MOST_LOOKUPS => {
                    Err(format!("only the first {MOST_LOOKUPS} are looked up"))
                }
                Ok(http) => id.exists(http).await.map_err(|fault| fault.to_string()),
                Err(reason) => Err(reason.clone()),
            };
            let status = match exists {
                Ok(true) => Existence::Existing,
                Ok(false) => Existence::NotExisting,
                Err(_) => Existence::Unconfirmed,
            };
            Confirmation {
                id: id.to_string(),
                service: id.service(),
                status,
                reason: exists.err(),
            }
        };
        Ok(join_all(ids.iter().enumerate().map(confirm)).await)
    })
}

fn connect(settings: &Settings, plan: Option<&LoadedTask>) -> Result<Http> {
    let policy = Policy {
        retries: 2,
        retry_delay: Duration::from_secs(1),
        timeout: TIMEOUT,
        is_brisk: true,
        ..Policy::default()
    };
    let session = Session::new(
        policy,
        Identity::from_env()?,
        settings.mirror.clone(),
        settings.progress.clone(),
    );
    match plan {
        Some(plan) => plan.connect(&session, settings),
        None if settings.offline && settings.pack.is_some() => {
            let shelf = FixtureSet::new(settings.fixture_stores(&[])?);
            Ok(shelf.replay(&session, AllowList::of_services()))
        }
        None if settings.offline => Err(Error::failed(
            "goldref is offline, and has no fixtures here",
        )),
        None => Ok(session.live(AllowList::of_services())?),
    }
}
