//! Starting a benchmark, finding the mistakes in one, trying the services, and exporting it for Harbor.

mod check;
mod doctor;
mod export;
mod init;
mod layout;
mod new_set;
mod samples;

pub use self::check::{Checked, Finding, Severity, check};
pub use self::doctor::{Diagnosis, doctor};
pub use self::export::{ExportOptions, Exported, export};
pub use self::init::{InitOptions, Initialized, init};
