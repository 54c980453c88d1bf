//! The only door to the network: one HTTP layer over a [`Transport`], and a module per service.

mod client;
mod download;
mod extras;
mod fault;
mod hosts;
mod identity;
pub mod ids;
mod message;
mod metadata;
mod network;
mod organisms;
mod pace;
mod retry;

pub mod ena;
pub mod ensembl;
pub mod eutils;
pub mod exists;
pub mod gene;
pub mod mygene;
pub mod probe;
pub mod recording;
pub mod sra;
pub mod uniprot;

pub use self::client::{Http, SOURCE_HEADER, Session};
pub use self::download::{Download, Md5, RemoteFile};
pub use self::extras::finish_recording;
pub use self::fault::Fault;
pub use self::hosts::{AllowList, HostPattern};
pub use self::identity::Identity;
pub use self::message::{Reply, Request, Response, Transport};
pub use self::metadata::{Column, Description, Metadata};
pub use self::network::Mirror;
pub use self::recording::{Index, Recording};
pub use self::retry::Policy;

/// No query that a benchmark would make has more pages; a service that goes on is at fault.
const MOST_PAGES: usize = 2_000;
