//! Whole BioProjects, or any other accessions, delivered to a folder with every read verified.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::config::{Config, Problems, Settings};
use crate::error::{Error, Problem, Result};
use crate::fetch::{
    Archives, Delivery, DownloadOptions, RunSet, download_runs, resolve_accessions,
};
use crate::fixtures::{FixtureSet, Store};
use crate::http::{AllowList, Http, Session};
use crate::progress::Event;
use crate::services::ids::Accession;
use crate::table::list::{self, Item};

/// What to fetch, and where to.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct FetchOptions {
    /// Accessions, and files that list them.
    pub inputs: Vec<String>,
    /// The folder to deliver to.
    pub output: PathBuf,
    /// Which archives to ask.
    pub archives: Archives,
    /// Write the metadata tables, and download no reads.
    pub metadata_only: bool,
    /// Report what would be downloaded, and write nothing.
    pub dry_run: bool,
    /// Take a run that is only to be had with SRA Lite's simplified qualities.
    pub allow_lite: bool,
    /// Downloads at once from one host, in place of the configured number.
    pub connections: Option<std::num::NonZeroUsize>,
}

/// Delivers the metadata and biological reads of every public run under some accessions.
///
/// A run that fails does not stop the others, and is no error: the result lists it.
pub fn fetch(settings: &Settings, options: &FetchOptions) -> Result<Delivery> {
    let problems = Problems::default();
    let mut config = Config::load(&settings.dir, None, &problems);
    config.policy.connections = options
        .connections
        .map_or(config.policy.connections, Into::into);
    let session = settings.session(&config, &problems);
    let accessions = read_accessions(&settings.dir, &options.inputs, &problems);
    let output = settings.dir.join(&options.output);
    if output.is_file() || output.join(crate::gold::PROVENANCE).exists() {
        problems.add(Problem::in_file(
            &output,
            "is a file or a gold folder; give another folder with -o",
        ));
    }
    problems.check()?;

    let lite_remedy = "use --allow-lite to take simplified qualities (in a recipe: `allow_lite`, or `exclude_runs`)";
    let order = DownloadOptions {
        output: &output,
        allow_lite: options.allow_lite,
        lite_remedy,
        metadata_only: options.metadata_only,
        dry_run: options.dry_run,
    };
    Settings::block_on(async {
        let http = connect(settings, &session)?;
        settings.progress.emit(Event::Stage("Listing the runs"));
        let archives = Some(options.archives)
            .filter(|archives| !settings.offline || *archives != Archives::Both);
        let mut census = RunSet::new(
            resolve_accessions(&http, &accessions, archives).await?,
            |_| None,
        );
        if http.source() == crate::drift::Source::Sample {
            census.notes.push(
                "the fixtures are a sample: runs, values and reads in them are made up".into(),
            );
        }
        if !options.metadata_only && !options.dry_run {
            settings.progress.emit(Event::Stage("Fetching the reads"));
        }
        download_runs(&http, census, &order).await
    })
}

fn read_accessions(dir: &Path, inputs: &[String], problems: &Problems) -> Vec<Accession> {
    let mut accessions = BTreeSet::new();
    for input in inputs {
        let path = if input == "-" {
            "/dev/stdin".into()
        } else {
            dir.join(input)
        };
        if (path.exists() && !path.is_dir()) || input.contains(['/', '.']) {
            accessions.extend(
                list::read(&path)
                    .map_err(|found| problems.add_all(found))
                    .unwrap_or_default(),
            );
            continue;
        }
        for word in input
            .split([',', ';', ' ', '\n'])
            .filter(|word| !word.trim().is_empty())
        {
            accessions.extend(
                Accession::parse(word).map_err(|message| problems.add(Problem::new(message))),
            );
        }
    }
    if inputs
        .iter()
        .all(|input| input.trim_matches([',', ';', ' ', '\n']).is_empty())
    {
        problems.add(Problem::new(
            "there is nothing to fetch; give accessions, or a file that lists them",
        ));
    }
    accessions.into_iter().collect()
}

fn connect(settings: &Settings, session: &Rc<Session>) -> Result<Http> {
    let hosts = AllowList::of_services();
    if !settings.offline {
        return Ok(session.live(hosts)?);
    }
    let mut stores = settings.fixture_stores(&[]).or_else(|error| {
        if matches!(error, Error::Problems(_)) && settings.pack.is_none() {
            Ok(Vec::new())
        } else {
            Err(error)
        }
    })?;
    stores.retain(Store::holds_runs);
    if stores.is_empty() {
        return Err(Error::failed(
            "no task here has fixtures with runs; give the benchmark with -C, or run without --offline and BIOTERM_OFFLINE",
        ));
    }
    Ok(FixtureSet::new(stores).replay(session, hosts))
}
