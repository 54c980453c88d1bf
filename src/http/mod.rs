//! The only door to the network: one HTTP layer over a [`Transport`].

mod client;
mod download;
pub mod fault;
mod hosts;
mod identity;
pub mod message;
mod network;
mod rate_limit;
mod retry;
mod tls;

pub use self::client::{Http, SOURCE_HEADER, Session};
pub use self::download::{Download, Md5, RemoteFile};
pub use self::fault::Fault;
pub use self::hosts::{AllowList, HostPattern};
pub use self::identity::Identity;
pub use self::message::{Reply, Request, Response, Transport};
pub use self::network::Mirror;
pub use self::retry::Policy;
pub use self::tls::crypto_provider;
