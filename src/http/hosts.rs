//! The hosts that a task may reach, spelt as in Harbor's `allowed_hosts`.

use std::net::IpAddr;

use ipnet::IpNet;
use url::{Host, Url};

use crate::http::Fault;
use crate::text::regex;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum HostPattern {
    Name(String),
    /// `*.example.org`, kept as `.example.org`: any name below it, but not itself.
    Below(String),
    Addresses(IpNet),
}

impl HostPattern {
    pub fn parse(text: &str) -> Result<Self, String> {
        let name = text.trim().trim_end_matches('.').to_lowercase();
        if let Ok(range) = name
            .parse()
            .or_else(|_| name.parse::<IpAddr>().map(IpNet::from))
        {
            return Ok(Self::Addresses(range));
        }
        if !regex!(r"^(\*\.)?[a-z0-9-]+(\.[a-z0-9-]+)*$").is_match(&name) {
            return Err(format!(
                "`{text}` is not a host; write the name alone, as in \"rest.uniprot.org\", with no scheme, port or path"
            ));
        }
        Ok(name.strip_prefix('*').map_or_else(
            || Self::Name(name.clone()),
            |suffix| Self::Below(suffix.into()),
        ))
    }

    fn matches(&self, host: &Host<&str>) -> bool {
        match (self, host) {
            (Self::Name(name), Host::Domain(host)) => host == name,
            (Self::Below(suffix), Host::Domain(host)) => host.ends_with(suffix),
            (Self::Addresses(range), Host::Ipv4(address)) => range.contains(&IpAddr::V4(*address)),
            (Self::Addresses(range), Host::Ipv6(address)) => range.contains(&IpAddr::V6(*address)),
            _ => false,
        }
    }
}

impl std::fmt::Display for HostPattern {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Name(name) => f.write_str(name),
            Self::Below(suffix) => write!(f, "*{suffix}"),
            Self::Addresses(range) => range.fmt(f),
        }
    }
}

#[derive(Debug, Clone)]
pub struct AllowList {
    pub patterns: Vec<HostPattern>,
    /// What to do about a refused host, which stands in it as `{host}`.
    pub remedy: String,
}

impl AllowList {
    /// For a command that has no task: the hosts of the services themselves.
    pub fn of_services() -> Self {
        let hosts = [
            "*.ncbi.nlm.nih.gov",
            "*.ebi.ac.uk",
            "sra-pub-run-odp.s3.amazonaws.com",
            crate::services::mygene::HOST,
            crate::services::uniprot::HOST,
            crate::services::ensembl::HOST,
        ];
        let patterns = hosts
            .iter()
            .filter_map(|host| HostPattern::parse(host).ok())
            .collect();
        Self {
            patterns,
            remedy: "without a task, goldref keeps to the services' own hosts".into(),
        }
    }

    pub fn allows(&self, name: &str) -> bool {
        self.patterns
            .iter()
            .any(|pattern| pattern.matches(&Host::Domain(name)))
    }

    pub fn check(&self, url: &Url) -> Result<(), Fault> {
        let name = url.host_str().unwrap_or_default();
        if !url
            .host()
            .is_some_and(|host| self.patterns.iter().any(|pattern| pattern.matches(&host)))
        {
            return Err(Fault::permanent(format!("{name} is not an allowed host"))
                .remedy(self.remedy.replace("{host}", name)));
        }
        if url.scheme() != "https" || url.port().is_some() {
            let origin = url.origin().ascii_serialization();
            return Err(Fault::permanent(format!(
                "it leads to {origin}, and only HTTPS on its usual port is used"
            ))
            .remedy("try again later"));
        }
        Ok(())
    }
}
