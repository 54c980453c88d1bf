//! Starting a benchmark, and finding the mistakes in one.

mod check;
mod init;
mod layout;
mod samples;

pub use self::check::{Checked, Finding, Severity, check};
pub use self::init::{InitOptions, Initialized, init};
