//! Keeps the expected answers ("gold") of a bioinformatics benchmark true while the public
//! databases behind them change.
//!
//! Each function is one command of the `goldref` program. They block, start their own runtime and
//! never print. Each result shows as the program's text with `Display`, and as its JSON with serde.
//!
//! ```
//! let mut settings = goldref::Settings::default();
//! settings.offline = true;
//! let mut options = goldref::RefreshOptions::default();
//! options.dry_run = true;
//! options.only = vec!["uniprot-fetch-features".into()];
//!
//! for outcome in goldref::refresh(&settings, &options)?.tasks {
//!     println!("{}: {}", outcome.task, outcome.verdict);
//! }
//! # Ok::<(), goldref::Error>(())
//! ```

#![warn(missing_docs)]

#[cfg(fuzzing)]
pub mod fuzzing;

// Each module uses only those that come after it.
mod report;

mod setup;

mod review;

mod fetch;
mod refresh;

mod grade;

mod recipes;

mod fixtures;

mod retrieve;

mod gold;

mod workspace;

mod upstream;

mod drift;
mod score;

mod reads;
mod table;

mod error;
mod files;
mod progress;
mod text;

pub use drift::{Drift, Source, Verdict};
pub use error::{Error, Problem};
pub use fetch::{FetchOptions, fetch};
pub use fixtures::{
    ExecOptions, Executed, Listening, Miss, MissKind, ServeOptions, Served, WrapperOptions, Wrappers, exec, serve,
    wrappers,
};
pub use grade::{Grade, GradeOptions, Leaderboard, grade, leaderboard};
pub use progress::{Event, Progress};
pub use reads::{Fingerprinted, Thresholds, TrimOptions, Trimmed, fingerprint, trim};
pub use recipes::{Solution, SolveOptions, Staged, solve, stage};
pub use refresh::{BatchPlan, BatchResult, gather_batch, plan_batch, run_batch_job};
pub use refresh::{
    Packed, Refresh, RefreshOptions, Standing, TaskOutcome, Verification, Verified, pack_fixtures, refresh,
    verify_fixtures,
};
#[doc(hidden)]
pub use report::Inert;
pub use retrieve::{Archives, Delivery};
pub use review::{Decision, Log, Review, ReviewOptions, accept, diff, log, reject, review};
pub use review::{Proposal, propose};
pub use setup::{Checked, Diagnosis, Finding, InitOptions, Initialized, Severity, check, doctor, init};
pub use upstream::Mirror;
pub use workspace::{Sandbox, Settings};
