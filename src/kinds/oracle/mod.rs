//! `oracle`: whatever the task's own `solution/solve.sh` writes.

mod columns;
mod damage;
mod file_diff;
mod losses;
mod output;
mod unit_table;
mod units;

use std::time::Duration;

use futures_util::future::LocalBoxFuture;

use self::units::ScriptUnits;
use super::schema::{Schema, names};
use super::{BuildContext, Kind, Recipe, RecipeReader};
use crate::drift::{Fraction, Source};
use crate::error::{Error, Result};
use crate::gold::{GoldFiles, IMAGE, RecipeRecord, Storage};
use crate::sandbox::Script;

const DEFAULT_TIME_LIMIT: f64 = 3600.0;
const KEY: &str = "key";

pub(super) struct Oracle;

impl Kind for Oracle {
    fn name(&self) -> &'static str {
        "oracle"
    }

    fn default_pass_mark(&self) -> Fraction {
        Fraction::ONE
    }

    fn read_recipe(&self, reader: &mut RecipeReader<'_>) -> Option<Box<dyn Recipe>> {
        let task = reader.task;
        let key = reader
            .keys
            .list(KEY, |column| Ok(column.to_owned()))
            .unwrap_or_default();
        let own_limit = reader
            .keys
            .get("timeout_sec", |value| value.number(0.1..=604_800.0));
        let seconds = own_limit
            .or(task.harbor.agent_timeout)
            .unwrap_or(DEFAULT_TIME_LIMIT);
        reader.input_folder("solution");
        reader.input_folder("data");
        reader.record(IMAGE, &task.harbor.image);
        reader.record(KEY, &key);
        let script = Script {
            task_dir: task.dir.clone(),
            fixtures_dir: task.fixtures_dir.clone(),
            gold_dir: task.gold_dir.clone(),
            image: task.harbor.image.clone(),
            has_network: !task.harbor.is_closed(),
            time_limit: Duration::from_secs_f64(seconds),
        };
        Some(Box::new(ScriptRecipe { script, key }))
    }

    fn schema(&self, recipe: &RecipeRecord) -> Schema {
        Schema {
            tables: Vec::new(),
            storage: Storage::Bytes,
            unit: "row",
            units: Box::new(ScriptUnits {
                key: names(&recipe.list(KEY)),
            }),
            key: names(&units::KEY),
            subjects: columns::subjects(),
            scored: Vec::new(),
            ids: columns::ids(),
            roles: columns::roles(),
            grader: None,
        }
    }
}

struct ScriptRecipe {
    script: Script,
    key: Vec<String>,
}

impl Recipe for ScriptRecipe {
    /// The script makes its own requests, which goldref neither sees nor records.
    fn hosts(&self) -> Vec<&'static str> {
        Vec::new()
    }

    fn build<'a>(&'a self, context: &'a BuildContext<'a>) -> LocalBoxFuture<'a, Result<GoldFiles>> {
        Box::pin(async move {
            let path = self.script.path();
            if !path.is_file() {
                let cause = format!("there is no {}", path.display());
                return Err(Error::input(cause).hint("add it, or give [metadata.refresh] a `kind`"));
            }
            let run = self.script.run(&context.settings, context.http).await?;
            context.ran_in.set(Some(run.ran_in));
            if self.script.is_cut_off(&context.settings) {
                context.http.note_source(Source::Fixtures);
                context.note("the script ran with no network, so its gold does not count as live");
            }
            if context.wants_fixtures {
                context.note("a script's own requests are not recorded as fixtures");
            }
            let files = output::read(run.output_dir(), context.http)?;
            output::check(&files, &self.key)?;
            Ok(files)
        })
    }
}
