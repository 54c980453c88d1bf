//! The few of Harbor's own settings that goldref goes by. Judging them is left to `check`.

use super::{Keys, Value};

/// A setting's value and line.
pub type Setting = Option<(String, usize)>;

#[derive(Debug, Default)]
pub struct Harbor {
    pub image: Option<String>,
    pub agent_timeout: Option<f64>,
    /// Under `[environment]`, where Harbor reads it.
    pub network_mode: Setting,
    /// BioTerm-Bench's own key, which Harbor ignores. Its scripts find it in any table.
    pub restricted: Option<usize>,
    /// The line by which `[agent]` opens the network whatever `[environment]` says.
    pub agent_is_public: Option<usize>,
    pub environment: Option<usize>,
    pub allowed_hosts: Option<usize>,
    pub is_network_task: bool,
    /// The older spelling of `no-network`.
    forbids_internet: bool,
}

impl Harbor {
    pub(super) fn read(top: &mut Keys, metadata: &mut Keys, environment: &mut Keys) -> Self {
        let mut agent = top.table("agent");
        let mut harbor = Self {
            image: setting(environment, "docker_image").map(|(image, _)| image),
            agent_timeout: agent
                .get("timeout_sec", |value| {
                    Ok(value.number(0.1..=604_800.0).ok())
                })
                .flatten(),
            forbids_internet: environment
                .get("allow_internet", |value| Ok(value.flag() == Ok(false)))
                .unwrap_or_default(),
            environment: environment.line(),
            allowed_hosts: environment.line_of("allowed_hosts"),
            ..Self::default()
        };
        let line_if = |setting: &Setting, word: &str| {
            Some(
                setting
                    .as_ref()
                    .filter(|(value, _)| value.eq_ignore_ascii_case(word))?
                    .1,
            )
        };
        harbor.agent_is_public = line_if(&setting(&mut agent, "network_mode"), "public");
        for table in [top, metadata, &mut agent, environment] {
            harbor.restricted = harbor
                .restricted
                .or(line_if(&setting(table, "network"), "restricted"));
            harbor.network_mode = setting(table, "network_mode");
            harbor.is_network_task |= harbor
                .restricted
                .or(line_if(&harbor.network_mode, "allowlist"))
                .is_some();
        }
        harbor
    }

    /// Whether the task says that it has no network.
    pub fn is_closed(&self) -> bool {
        !self.is_network_task
            && self
                .network_mode
                .as_ref()
                .map_or(self.forbids_internet, |(mode, _)| mode == "no-network")
    }
}

fn setting(table: &mut Keys, key: &'static str) -> Setting {
    let line = table.line_of(key);
    table
        .get(key, |value: &Value| Ok(value.text().ok()))
        .flatten()
        .zip(line)
}
