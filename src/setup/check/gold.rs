//! Whether a task's gold and fixtures are there, whole, and those of its recipe.

use std::rc::Rc;

use super::{Finding, error, warning};
use crate::drift::{Fraction, Source};
use crate::error::Problem;
use crate::files::visible_files;
use crate::gold::{Gold, PROVENANCE};
use crate::http::Session;
use crate::kinds::LoadedTask;
use crate::refresh::{FixtureStatus, verify_task};
use crate::text::{counted, some_of};

pub async fn of(plan: &LoadedTask, session: &Rc<Session>) -> Vec<Finding> {
    let (task, dir) = (&plan.config, &plan.config.gold_dir);
    let refresh = format!("run `goldref refresh --only {}`", task.name);
    let gold = match plan.gold() {
        Ok(gold) => gold,
        Err(damage) => {
            return vec![error(
                "gold-edited",
                Problem::in_file(dir, damage.to_string()),
            )];
        }
    };
    // A script's files are not known by name before its first refresh.
    if gold.provenance.is_none()
        && gold.files.is_empty()
        && (plan.schema.knows_its_files() || visible_files(dir).is_empty())
    {
        return vec![error(
            "gold-missing",
            Problem::in_file(dir, format!("holds no gold; {refresh}")),
        )];
    }
    let mut findings = of_provenance(plan, &gold, &refresh);
    findings.extend(smallness(plan, &gold));
    if gold.provenance.is_some() {
        findings.extend(strays(plan, &gold));
    }
    if plan.needs_services() {
        let fixtures = verify_task(plan, session, &gold).await;
        let reason = fixtures.reason.unwrap_or_default();
        let (rule, message) = match fixtures.status {
            FixtureStatus::Stale => (
                "fixtures-stale",
                format!(
                    "are stale: {reason}; run `goldref refresh --fixtures --only {}`",
                    task.name
                ),
            ),
            FixtureStatus::Damaged => ("fixtures-damaged", reason),
            _ => return findings,
        };
        findings.push(error(rule, Problem::in_file(&task.fixtures_dir, message)));
    }
    findings
}

fn of_provenance(plan: &LoadedTask, gold: &Gold, refresh: &str) -> Vec<Finding> {
    let (dir, mut findings) = (&plan.config.gold_dir, Vec::new());
    let Some(made) = &gold.provenance else {
        return vec![warning(
            "gold-unrecorded",
            Problem::in_file(
                dir,
                format!("has no {PROVENANCE}, so nothing says what it was made from; {refresh}"),
            ),
        )];
    };
    if !gold.is_intact {
        let is_changed = |name: &&String| {
            made.gold.get(*name) != gold.files.get(*name).map(|table| table.digest()).as_ref()
        };
        let changed = made
            .gold
            .keys()
            .chain(gold.files.keys())
            .find(is_changed)
            .map(|name| dir.join(name));
        let (rule, what) = match &changed {
            Some(file) if !file.exists() => ("gold-missing", "is missing"),
            _ => ("gold-edited", "was edited by hand"),
        };
        let message = format!("{what}; restore it from git, or commit that and {refresh}");
        findings.push(error(
            rule,
            Problem::in_file(&changed.unwrap_or(dir.join(PROVENANCE)), message),
        ));
    }
    if !plan.is_origin_of(made) {
        let inputs = plan
            .inputs
            .iter()
            .filter(|(name, digest)| made.inputs.get(*name) != Some(digest))
            .map(|(name, _)| name);
        let what = Some(some_of(inputs)).filter(|inputs| !inputs.is_empty());
        let message = format!(
            "the gold was made from another {}; {refresh}",
            what.map_or("recipe".into(), |inputs| format!("input than {inputs}"))
        );
        findings.push(error(
            "gold-outdated",
            Problem {
                line: plan.config.recipe_line,
                ..Problem::in_file(&plan.config.file, message)
            },
        ));
    }
    if made.source == Source::Sample {
        findings.push(warning(
            "gold-sample",
            Problem::in_file(
                dir,
                format!("is a sample, made from partly made-up data; {refresh} with a network"),
            ),
        ));
    }
    findings
}

fn strays(plan: &LoadedTask, gold: &Gold) -> Vec<Finding> {
    let message =
        "is not written by the script, and so is never refreshed; see that no grader needs it";
    let finding = |name| {
        warning(
            "gold-unrecorded",
            Problem::in_file(&plan.config.gold_dir.join(name), message),
        )
    };
    plan.unaccounted_files(&[gold])
        .into_iter()
        .map(finding)
        .collect()
}

fn smallness(plan: &LoadedTask, gold: &Gold) -> Option<Finding> {
    let (size, unit) = (
        plan.schema.drift(&gold.files, &gold.files).total,
        plan.schema.unit,
    );
    (size > 0 && Fraction::new(1, size) > plan.threshold && plan.threshold > Fraction::ZERO).then(|| {
        let message = format!(
            "has {}, so one changed {unit} is over the threshold of {}; add inputs, or set `threshold` in the recipe",
            counted(size, unit),
            plan.threshold
        );
        warning("gold-small", Problem::in_file(&plan.config.gold_dir, message))
    })
}
