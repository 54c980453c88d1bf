//! From accessions to runs, and from runs to verified reads.

mod cache;
mod census;
mod counts;
mod layout;
mod stream;
mod survey;
mod toolkit;
mod verified;
mod verifier;

pub use self::cache::Cache;
pub use self::census::{Census, Run};
pub use self::survey::{Listing, survey};
pub use self::verified::Verified;
pub use self::verifier::{Store, Verifier};
