//! `oracle`: whatever the task's own `solution/solve.sh` writes.

mod output;
mod sandbox;
mod units;
mod watch;

use std::path::PathBuf;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;

use self::sandbox::{Mounts, Runner};
use super::{BuildContext, Kind, Recipe, RecipeReader};
use crate::drift::{Fraction, Source};
use crate::error::{Error, Result};
use crate::gold::ORACLE;
use crate::table::{Table, Tables};

const SCRIPT: &str = "solution/solve.sh";
const DEFAULT_TIME_LIMIT: f64 = 3600.0;

pub(super) const KIND: Kind = Kind {
    name: ORACLE,
    pass_mark: Fraction::percent(100),
    parse,
    is_table: |_| false,
    unit: "row",
    units: |tables| std::borrow::Cow::Owned(units::of(tables, &[])),
    key: &units::KEY,
    population: |_| None,
    alarms: units::alarms,
    grade: |_| {
        Err(Error::failed(
            "goldref does not grade an `oracle` task; its own tests/test.sh does",
        ))
    },
};

struct Oracle {
    dir: PathBuf,
    fixtures_dir: PathBuf,
    gold_dir: PathBuf,
    image: Option<String>,
    has_network: bool,
    time_limit: Duration,
    key: Vec<String>,
}

fn parse(recipe: &mut RecipeReader<'_>) -> Option<Box<dyn Recipe>> {
    let task = recipe.task;
    let key = recipe
        .keys
        .list("key", |column| Ok(column.to_owned()))
        .unwrap_or_default();
    let seconds = recipe
        .keys
        .get("timeout_sec", |value| value.number(0.1..=604_800.0))
        .or(task.harbor.agent_timeout);
    ["solution", "data"]
        .into_iter()
        .for_each(|name| recipe.folder(name));
    Some(Box::new(Oracle {
        dir: task.dir.clone(),
        fixtures_dir: task.fixtures_dir.clone(),
        gold_dir: task.gold_dir.clone(),
        image: recipe.keep("docker_image", task.harbor.image.clone()),
        has_network: !task.harbor.is_closed(),
        time_limit: Duration::from_secs_f64(seconds.unwrap_or(DEFAULT_TIME_LIMIT)),
        key: recipe.keep("key", key),
    }))
}

impl Recipe for Oracle {
    fn table_names(&self) -> Vec<String> {
        Vec::new()
    }

    /// The script makes its own requests, which goldref neither sees nor records.
    fn needs_services(&self) -> bool {
        false
    }

    fn is_solved_locally(&self) -> bool {
        true
    }

    fn units(&self, tables: &Tables) -> Option<Table> {
        Some(units::of(tables, &self.key))
    }

    fn build<'a>(&'a self, job: &'a BuildContext<'a>) -> LocalBoxFuture<'a, Result<Tables>> {
        async move {
            let script = self.dir.join(SCRIPT);
            if !script.is_file() {
                return Err(Error::failed(format!(
                    "there is no {}; add it, or give [metadata.refresh] a `kind`",
                    script.display()
                )));
            }
            let is_cut_off = self.has_network && job.settings.offline;
            let runner = Runner::choose(job.settings.sandbox, self.image.as_deref(), is_cut_off)?;
            let mounts = Mounts::new(self, is_cut_off)?;
            if is_cut_off {
                job.http.note_source(Source::Fixtures);
                job.note("the script ran with no network, so its gold does not count as live");
            }
            let command = runner.command(&mounts, self.has_network && !is_cut_off, &job.settings);
            let ended = watch::run(command, self.time_limit, &mounts.output, job.http).await;
            ended.map_err(|cause| {
                runner.stop(&mounts);
                Error::failed(job.http.scrub(&format!(
                    "the script {} {cause}{}",
                    script.display(),
                    runner.remedy()
                )))
            })?;
            let tables = output::read(&mounts.output, job.http)?;
            units::check(&tables, &self.key).map(|()| tables)
        }
        .boxed_local()
    }
}
