//! The values that must reach no message, log, recording or gold.

use std::cell::RefCell;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use secrecy::{ExposeSecret, SecretString};
use url::form_urlencoded;

use super::Http;

/// A shorter "key" is no secret, and blanking it out would damage data that happens to hold it.
const SHORTEST_SECRET: usize = 6;

/// What a URL must escape in a value, by RFC 3986.
pub const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// The value of the variable `name`, unless it is unset or empty.
pub fn variable(name: &str) -> Option<String> {
    let value = std::env::var(name).ok()?;
    (!value.is_empty()).then_some(value)
}

/// Recorded responses need no real secret, but whoever asks for them expects to have one.
fn stand_in_for(name: &str) -> String {
    format!("goldref-offline-{name}")
}

impl Http {
    /// The secret in the variable `name`. From now on it is kept out of all that is shown or stored.
    pub fn secret(&self, name: &str) -> Option<String> {
        self.rules().secrets.add_variable(name);
        self.keep(|recording| recording.secret_variables.insert(name.into()));
        match variable(name) {
            None if self.is_replay() => Some(stand_in_for(name)),
            value => value,
        }
    }
}

/// Each secret in each spelling that a request or a response may give it.
#[derive(Default)]
pub struct Secrets(RefCell<Vec<SecretString>>);

impl Secrets {
    pub fn add(&self, secret: &str) {
        if secret.len() < SHORTEST_SECRET {
            return;
        }
        let in_json = serde_json::json!(secret).to_string();
        let spellings = [
            secret.to_owned(),
            utf8_percent_encode(secret, RESERVED).to_string(),
            form_urlencoded::byte_serialize(secret.as_bytes()).collect(),
            in_json[1..in_json.len() - 1].to_owned(),
        ];
        let mut known = self.0.borrow_mut();
        for spelling in spellings {
            if !known.iter().any(|other| other.expose_secret() == spelling) {
                known.push(spelling.into());
            }
        }
    }

    pub fn add_variable(&self, name: &str) {
        self.add(&variable(name).unwrap_or_default());
        self.add(&stand_in_for(name));
    }

    /// Also true for one that was blanked out of a link, and is now sent back.
    pub fn contains(&self, text: &str) -> bool {
        let is_blanked = text.len() >= SHORTEST_SECRET && text.bytes().all(|byte| byte == b'*');
        let known = self.0.borrow();
        is_blanked || known.iter().any(|secret| secret.expose_secret() == text)
    }

    /// `text` with a star for each byte of a secret.
    pub fn scrub(&self, text: &str) -> String {
        self.replace(text, |length| "*".repeat(length))
    }

    /// `text` with the same mark for any secret, so that it does not depend on whose key was used.
    pub fn mark(&self, text: &str) -> String {
        self.replace(text, |_| "[secret]".into())
    }

    fn replace(&self, text: &str, stand_in: impl Fn(usize) -> String) -> String {
        let mut text = text.to_owned();
        for secret in self.0.borrow().iter() {
            let secret = secret.expose_secret();
            text = text.replace(secret, &stand_in(secret.len()));
        }
        text
    }

    pub fn scrub_bytes(&self, bytes: &mut [u8]) {
        for secret in self.0.borrow().iter() {
            let secret = secret.expose_secret();
            let starts: Vec<usize> = memchr::memmem::find_iter(bytes, secret).collect();
            for start in starts {
                bytes[start..start + secret.len()].fill(b'*');
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_found_as_a_url_a_form_and_json_spell_it() {
        let secrets = Secrets::default();
        secrets.add(r#"a b/c"d"#);
        secrets.add("short");
        let text = r#"a b/c"d a%20b%2Fc%22d a+b%2Fc%22d a b/c\"d short"#;
        assert_eq!(
            secrets.mark(text),
            "[secret] [secret] [secret] [secret] short"
        );
    }
}
