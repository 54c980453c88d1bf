//! From accessions to runs, and from runs to verified reads.

mod cache;
mod run_set;
mod command;
mod counts;
mod download;
mod delivery;
mod folder;
mod layout;
mod manifest;
mod stream;
mod resolve;
mod verify_job;
mod toolkit;
mod verified;
mod verifier;

pub use self::cache::{Cache, cache_dir};
pub use self::run_set::{RunSet, Run};
pub use self::download::{DownloadOptions, download_runs};
pub use self::command::{FetchOptions, fetch};
pub use self::delivery::{Delivery, Status};
pub use self::manifest::{MANIFEST, metadata_path};
pub use self::stream::save;
pub use self::resolve::{Archives, Listing, resolve_accessions};
pub use self::verify_job::VerifyJob;
pub use self::verified::Verified;
pub use self::verifier::{Store, Verifier};

/// NCBI's and ENA's metadata, and ENA's FASTQ.
pub const HOSTS: [&str; 3] = [crate::services::eutils::HOST, crate::services::ena::HOST, "ftp.sra.ebi.ac.uk"];
/// Where NCBI keeps most of its archives.
pub const ARCHIVE_HOST: &str = "sra-pub-run-odp.s3.amazonaws.com";
