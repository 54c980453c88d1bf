//! A file that a script wrote. Its own grader may compare bytes, so they are kept as they are.

use std::borrow::Cow;

use super::Table;
use crate::files::digest;

#[derive(Debug, Clone, Eq)]
pub(super) struct Verbatim {
    pub bytes: Vec<u8>,
    pub digest: String,
}

impl PartialEq for Verbatim {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest
    }
}

/// With `core.autocrlf`, git itself changes the line ends.
pub fn text_of(bytes: &[u8]) -> Cow<'_, str> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    if memchr::memchr(b'\r', bytes).is_some() {
        text.replace("\r\n", "\n").into()
    } else {
        text
    }
}

fn is_text(bytes: &[u8]) -> bool {
    str::from_utf8(bytes).is_ok() && !bytes.contains(&0)
}

/// The digest of a file of gold, whatever its line ends.
pub fn digest_of(bytes: &[u8]) -> String {
    if is_text(bytes) {
        digest(&*text_of(bytes))
    } else {
        digest(bytes)
    }
}

fn is_number(cell: &str) -> bool {
    cell.trim().parse::<f64>().is_ok_and(f64::is_finite)
}

/// `bytes` with the line ends that give the `recorded` digest, which git may have changed either way.
pub fn as_recorded(bytes: Vec<u8>, recorded: Option<&String>) -> Vec<u8> {
    let Some(recorded) =
        recorded.filter(|recorded| **recorded != digest(&bytes) && is_text(&bytes))
    else {
        return bytes;
    };
    let plain = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
    [plain.replace('\n', "\r\n"), plain]
        .into_iter()
        .find(|text| digest(text) == *recorded)
        .map_or(bytes, Into::into)
}

/// What drift is counted over in a file.
pub enum Form {
    /// The header, and then the rows.
    Rows(Vec<String>, Vec<Vec<String>>),
    Lines(String),
    Whole,
}

impl Form {
    /// A table is known by its name, and has as many cells in each row as in its header, which holds no number.
    fn of(name: &str, bytes: &[u8]) -> Self {
        if !is_text(bytes) {
            return Self::Whole;
        }
        let (text, mut reader) = (text_of(bytes), csv::ReaderBuilder::new());
        match name
            .rsplit('.')
            .next()
            .unwrap_or_default()
            .to_lowercase()
            .as_str()
        {
            "csv" => reader.has_headers(false),
            "tsv" | "tab" => reader.has_headers(false).delimiter(b'\t').quoting(false),
            _ => return Self::Lines(text.into()),
        };
        let rows: Result<Vec<Vec<String>>, _> =
            reader.from_reader(text.as_bytes()).deserialize().collect();
        match rows {
            Ok(mut rows)
                if rows
                    .first()
                    .is_some_and(|first| first.iter().all(|cell| !is_number(cell))) =>
            {
                Self::Rows(rows.remove(0), rows)
            }
            _ => Self::Lines(text.into()),
        }
    }
}

impl Table {
    /// It has rows too if it is a table, for a task that goes from a script to another kind.
    pub fn verbatim(name: &str, bytes: Vec<u8>) -> Self {
        let table = if let Form::Rows(header, rows) = Form::of(name, &bytes) {
            Self::new(&header, rows)
        } else {
            Self::default()
        };
        Self {
            verbatim: Some(
                Verbatim {
                    digest: digest(&bytes),
                    bytes,
                }
                .into(),
            ),
            ..table
        }
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.verbatim
            .as_ref()
            .map_or_else(|| self.render().into(), |file| file.bytes.clone())
    }

    pub fn digest(&self) -> String {
        self.verbatim
            .as_ref()
            .map_or_else(|| digest(self.render()), |file| file.digest.clone())
    }

    pub fn form(&self, name: &str) -> Form {
        Form::of(name, &self.bytes())
    }
}
