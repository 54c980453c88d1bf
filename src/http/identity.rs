//! Who we tell NCBI that we are, and keeping the API key to ourselves otherwise.

use secrecy::{ExposeSecret, SecretString};

use crate::error::Problem;
use crate::http::Request;
use crate::services::eutils;

/// A shorter "key" is no secret, and blanking it out would damage data that happens to hold it.
const SHORTEST_SECRET: usize = 6;

#[derive(Debug, Clone, Default)]
pub struct Identity {
    key: Option<SecretString>,
    email: Option<String>,
}

impl Identity {
    /// Reads `NCBI_API_KEY` and `NCBI_EMAIL`. Empty means none: NCBI refuses an empty `api_key`.
    pub fn from_env() -> Result<Self, Problem> {
        let variable = |name| {
            let value = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
            (!value.is_empty()).then_some(value)
        };
        let key = variable("NCBI_API_KEY");
        // These characters are the same in a URL, JSON and XML, so an echo of the key is always found.
        if key.as_ref().is_some_and(|key| {
            !key.bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        }) {
            return Err(Problem::new(
                "NCBI_API_KEY holds characters that no key has; copy it again without quotes or spaces, or unset it",
            ));
        }
        Ok(Self {
            key: key.map(Into::into),
            email: variable("NCBI_EMAIL"),
        })
    }

    pub fn has_key(&self) -> bool {
        self.key.is_some()
    }

    /// The same for every holder of this key, and of no use in finding it.
    pub fn pseudonym(&self, scope: &str) -> String {
        let key = self.key.as_ref().map_or("", ExposeSecret::expose_secret);
        crate::files::sha256(format!("{scope}\n{key}"))[..16].to_owned()
    }

    /// Done for each hop as it leaves, so that no redirect or error message carries the key along.
    pub fn sign(&self, mut request: Request) -> Request {
        if request.host() != eutils::HOST {
            return request;
        }
        let key = self.key.as_ref().map(ExposeSecret::expose_secret);
        for (name, value) in [
            ("tool", Some("goldref")),
            ("email", self.email.as_deref()),
            ("api_key", key),
        ] {
            if let Some(value) = value {
                request = request.with(&[(name, value)]);
            }
        }
        request
    }

    fn secret(&self) -> Option<&str> {
        self.key
            .as_ref()
            .map(ExposeSecret::expose_secret)
            .filter(|key| key.len() >= SHORTEST_SECRET)
    }

    pub fn scrub(&self, text: &str) -> String {
        self.secret().map_or_else(
            || text.to_owned(),
            |key| text.replace(key, &"*".repeat(key.len())),
        )
    }

    pub fn scrub_bytes(&self, bytes: &mut [u8]) {
        let Some(key) = self.secret() else { return };
        for start in memchr::memmem::find_iter(bytes, key).collect::<Vec<_>>() {
            bytes[start..start + key.len()].fill(b'*');
        }
    }
}
