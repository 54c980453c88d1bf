//! From accessions to runs, and from runs to verified reads.

mod cache;
mod census;
mod counts;
mod deliver;
mod delivery;
mod folder;
mod layout;
mod manifest;
mod stream;
mod survey;
mod toolkit;
mod verified;
mod verifier;

pub use self::cache::{Cache, cache_dir};
pub use self::census::{Census, Run};
pub use self::deliver::{Order, deliver};
pub use self::delivery::{Delivery, Status};
pub use self::manifest::{MANIFEST, metadata_path};
pub use self::stream::save;
pub use self::survey::{Archives, Listing, survey};
pub use self::verified::Verified;
pub use self::verifier::{Store, Verifier};
