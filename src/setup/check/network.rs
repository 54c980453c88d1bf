//! What Harbor will make of a task's network settings, and whether its recipe can work within them.

use super::{Finding, error, warning};
use crate::config::TaskConfig;
use crate::error::Problem;
use crate::fetch::ARCHIVE_HOST;
use crate::kinds::LoadedTask;

const MODES: [&str; 3] = ["allowlist", "no-network", "public"];

pub fn of_task(task: &TaskConfig) -> Option<Finding> {
    let harbor = &task.harbor;
    let add = "add network_mode = \"allowlist\" under [environment]";
    let (line, message) = match (&harbor.network_mode, harbor.restricted, harbor.allowed_hosts) {
        (Some((mode, line)), ..) if !MODES.contains(&mode.as_str()) => {
            (Some(*line), format!("Harbor rejects network_mode = \"{mode}\"; write one of: {}", MODES.join(", ")))
        }
        (Some((mode, _)), ..) if mode != "public" && harbor.agent_is_public.is_some() => {
            (harbor.agent_is_public, "this opens the network to the agent whatever [environment] says; remove the line".into())
        }
        (Some((mode, _)), ..) if mode == "allowlist" => return None,
        (Some((mode, line)), restricted, hosts) if restricted.or(hosts).is_some() => {
            let other = if hosts.is_some() { "`allowed_hosts`" } else { "network = \"restricted\"" };
            (Some(*line), format!("network_mode = \"{mode}\" does not go with {other}; make it \"allowlist\""))
        }
        (_, restricted, Some(line)) => (restricted.or(Some(line)), format!("Harbor rejects `allowed_hosts` as it stands; {add}")),
        (_, Some(line), None) => (Some(line), format!("Harbor ignores network = \"restricted\", and leaves the network open; {add}, with `allowed_hosts`")),
        (None, ..) if !harbor.is_closed() => (
            harbor.environment.or(Some(1)),
            "the task gets Harbor's default, the public network; set network_mode = \"no-network\" or \"allowlist\" under [environment]".into(),
        ),
        _ => return None,
    };
    Some(error(
        "network-mode",
        Problem {
            line,
            ..Problem::in_file(&task.file, message)
        },
    ))
}

pub fn of_recipe(plan: &LoadedTask) -> Vec<Finding> {
    let task = &plan.config;
    let lack = |host: &str, need: &str| {
        let message = format!(
            "{need} {host}; {}",
            task.hosts.remedy.replace("{host}", host)
        );
        (!task.hosts.allows(host)).then(|| Problem {
            line: task.harbor.allowed_hosts.or(task.recipe_line),
            ..Problem::in_file(&task.file, message)
        })
    };
    let needed = plan
        .hosts()
        .into_iter()
        .filter_map(|host| lack(host, "the recipe needs"));
    let fallback = lack(ARCHIVE_HOST, "a run that ENA lacks comes from")
        .filter(|_| plan.hosts() == crate::fetch::HOSTS);
    needed
        .map(|problem| error("host", problem))
        .chain(fallback.map(|problem| warning("host", problem)))
        .collect()
}
