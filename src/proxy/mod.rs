//! Answering other programs: a loopback server, and two ways to point programs at it.

mod exec;
mod intake;
mod misses;
mod server;
mod tls;
mod wrappers;

use std::path::PathBuf;

use serde::Serialize;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

pub use self::exec::{ExecOptions, exec};
pub use self::misses::{MissKind, Served};
use self::server::Server;
pub use self::wrappers::{WrapperOptions, Wrappers, wrappers};
use crate::config::Settings;
use crate::error::{Problem, Result};
use crate::files::write_atomically;
use crate::fixtures::FixtureSet;

/// Whose fixtures to serve, and where.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ServeOptions {
    /// The names of the tasks. Empty means all that have fixtures.
    pub only: Vec<String>,
    /// The port on 127.0.0.1. With 0, the system picks one.
    pub port: u16,
    /// Where to write the certificate that clients must trust, in place of a temporary file.
    pub ca: Option<PathBuf>,
    /// A file to which each miss is added as it happens.
    pub misses: Option<PathBuf>,
}

/// How to reach a server that has started.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Listening {
    /// Both a proxy and a mirror.
    pub url: String,
    /// The certificate that the proxy's clients must trust.
    pub ca: PathBuf,
    /// The variables that send clients through the proxy.
    pub environment: std::collections::BTreeMap<&'static str, String>,
    /// What the user may want to know.
    pub notes: Vec<String>,
}

/// Answers from the fixtures on loopback, until the process gets SIGINT, SIGTERM or SIGHUP.
///
/// `ready` is called once requests are taken. The handlers of those signals stay replaced.
pub fn serve(
    settings: &Settings,
    options: &ServeOptions,
    ready: impl FnOnce(&Listening),
) -> Result<Served> {
    let (shelf, notes) = open_checked(settings, &options.only)?;
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP])?;
    let server = Server::bind(
        shelf,
        options.port,
        options.misses.as_ref().map(|file| settings.dir.join(file)),
    )?;
    let scratch = tempfile::tempdir()?;
    let ca = options.ca.as_ref().map_or_else(
        || scratch.path().join("ca.pem"),
        |file| settings.dir.join(file),
    );
    ready(&Listening {
        notes,
        ..introduce(&server, std::path::absolute(ca)?, scratch.path())?
    });
    Ok(server.run_while(move || signals.forever().next())?.0)
}

fn open(settings: &Settings, only: &[String]) -> Result<FixtureSet> {
    match settings.fixture_stores(only)? {
        none if none.is_empty() => Err(Problem::new(
            "no task here has fixtures; run `goldref refresh --fixtures`, or give --pack",
        )
        .into()),
        stores => Ok(FixtureSet::new(stores)),
    }
}

fn open_checked(settings: &Settings, only: &[String]) -> Result<(FixtureSet, Vec<String>)> {
    let shelf = open(settings, only)?;
    shelf.check()?;
    let mut notes = shelf.disagreements()?;
    if shelf.source() == crate::drift::Source::Sample {
        notes.push("some of these fixtures are a sample, and partly made up".into());
    }
    Ok((shelf, notes))
}

/// Writes the files that clients need in order to trust `server`.
fn introduce(server: &Server, ca: PathBuf, scratch: &std::path::Path) -> Result<Listening> {
    let (url, wgetrc, certificate) = (
        server.url(),
        scratch.join("wgetrc"),
        ca.display().to_string(),
    );
    // No sync: a wrapped call has milliseconds, and the files end with the process.
    fs_err::write(&wgetrc, format!("ca_certificate = {certificate}\n"))?;
    if ca.starts_with(scratch) {
        fs_err::write(&ca, server.certificate())?
    } else {
        write_atomically(&ca, server.certificate().as_bytes())?
    }
    let proxies = [
        "https_proxy",
        "HTTPS_PROXY",
        "http_proxy",
        "HTTP_PROXY",
        "ftp_proxy",
        "GOLDREF_PROXY",
        "GOLDREF_MIRROR",
    ];
    let trust = ["CURL_CA_BUNDLE", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"];
    let environment = (proxies.map(|name| (name, url.clone())).into_iter())
        .chain(trust.map(|name| (name, certificate.clone())))
        .chain(["no_proxy", "NO_PROXY"].map(|name| (name, "127.0.0.1,localhost".into())))
        // Built with GnuTLS, wget reads no variable for a certificate.
        .chain([("SYSTEM_WGETRC", wgetrc.display().to_string())]);
    Ok(Listening {
        environment: environment.collect(),
        url,
        ca,
        notes: Vec::new(),
    })
}
