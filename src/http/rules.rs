//! What is particular to a host: its rate, its credentials, and how its faults show.

use secrecy::{ExposeSecret, SecretString};
use url::form_urlencoded;

use super::{Fault, HostPattern, Request, Response};

/// For a host that has no rule.
const DEFAULT_RATE: Rate = Rate::per_second(5);
/// A shorter "key" is no secret, and blanking it out would damage data that happens to hold it.
const SHORTEST_SECRET: usize = 6;

/// Finds a fault that the status alone does not show, or shows wrongly. It also sees redirects,
/// without their bodies.
pub type FaultRule = fn(&Response) -> Option<Fault>;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rate {
    pub per_second: u32,
    /// If set, all processes on the machine keep to the rate together, under this name.
    pub shared_as: Option<&'static str>,
}

impl Rate {
    pub const fn per_second(per_second: u32) -> Self {
        Self {
            per_second,
            shared_as: None,
        }
    }
}

/// The parameters that tell a service who is asking.
#[derive(Debug, Clone, Default)]
pub struct Credentials {
    pub parameters: Vec<(&'static str, String)>,
    /// The name of the parameter that holds the API key, and the key.
    pub key: Option<(&'static str, SecretString)>,
}

impl Credentials {
    pub(super) fn exposed_key(&self) -> Option<&str> {
        let (_, key) = self.key.as_ref()?;
        Some(key.expose_secret())
    }
}

pub struct HostRule {
    pub hosts: HostPattern,
    pub rate: Rate,
    pub credentials: Credentials,
    pub find_fault: FaultRule,
}

/// The first rule that matches a host applies.
#[derive(Default)]
pub struct HostRules(pub Vec<HostRule>);

impl HostRules {
    fn of(&self, host: &str) -> Option<&HostRule> {
        self.0.iter().find(|rule| rule.hosts.matches_name(host))
    }

    pub fn rate(&self, host: &str) -> Rate {
        self.of(host).map_or(DEFAULT_RATE, |rule| rule.rate)
    }

    pub fn has_key(&self, host: &str) -> bool {
        self.key(host).is_some()
    }

    pub(super) fn key(&self, host: &str) -> Option<&str> {
        self.of(host)?.credentials.exposed_key()
    }

    pub(super) fn find_fault(&self, host: &str, response: &Response) -> Option<Fault> {
        let rule = self.of(host)?;
        (rule.find_fault)(response)
    }

    /// Done for each hop as it leaves, so that no redirect or error message carries the key along.
    pub(super) fn sign(&self, mut request: Request) -> Request {
        let Some(rule) = self.of(request.host()) else {
            return request;
        };
        for (name, value) in &rule.credentials.parameters {
            request = request.with(&[(name, value)]);
        }
        if let Some((name, key)) = &rule.credentials.key {
            request = request.with(&[(name, key.expose_secret())]);
        }
        request
    }

    pub(super) fn is_key_parameter(&self, name: &str) -> bool {
        let mut keys = self.0.iter().flat_map(|rule| &rule.credentials.key);
        keys.any(|(parameter, _)| *parameter == name)
    }

    fn secrets(&self) -> impl Iterator<Item = &str> {
        self.0
            .iter()
            .filter_map(|rule| rule.credentials.exposed_key())
            .filter(|key| key.len() >= SHORTEST_SECRET)
    }

    /// `text` with each API key blanked out.
    pub(super) fn scrub(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for key in self.secrets() {
            text = text.replace(key, &"*".repeat(key.len()));
        }
        text
    }

    /// `text` without any API key, and without the user's e-mail address, even as a URL spells it.
    pub fn anonymize(&self, text: &str) -> String {
        let mut text = self.scrub(text);
        let parameters = self.0.iter().flat_map(|rule| &rule.credentials.parameters);
        for (_, email) in parameters.filter(|(name, _)| *name == "email") {
            let encoded: String = form_urlencoded::byte_serialize(email.as_bytes()).collect();
            text = text.replace(email, "[email]").replace(&encoded, "[email]");
        }
        text
    }

    pub(super) fn scrub_bytes(&self, bytes: &mut [u8]) {
        for key in self.secrets() {
            let starts: Vec<usize> = memchr::memmem::find_iter(bytes, key).collect();
            for start in starts {
                bytes[start..start + key.len()].fill(b'*');
            }
        }
    }
}
