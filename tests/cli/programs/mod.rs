//! Tests that run outside programs. Without those they fail.

mod browser;
mod clients;
pub mod fastp;
mod git;
mod harbor;
mod helpers;
mod oracle;
mod places;

use std::os::unix::fs::PermissionsExt;

use crate::support::Benchmark;

pub fn write_script(b: &Benchmark, name: &str, script: &str) {
    b.write(name, script);
    std::fs::set_permissions(b.path(name), std::fs::Permissions::from_mode(0o755)).unwrap();
}
