//! Four-line FASTQ records, borrowed from a buffer.

use std::io::{self, Read};

use memchr::memchr;

/// Inflating slows down at each end of the buffer, and parsing once it no longer fits the processor's cache.
const BUFFER: usize = 512 << 10;
/// The longest reads on record have about 4 million bases.
const LARGEST_RECORD_MIB: usize = 64;

/// The lines of a record without their ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Record<'a> {
    /// Without the `@`.
    pub name: &'a [u8],
    pub sequence: &'a [u8],
    pub quality: &'a [u8],
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("record {record} (line {}) {fault}", .record * 4 - 3)]
    Malformed { record: u64, fault: String },
    #[error("the gzip data is cut off after {records} records")]
    CutOff { records: u64 },
    #[error("it cannot be read after {records} records: {cause}")]
    Unreadable { records: u64, cause: io::Error },
}

impl<'a> Record<'a> {
    /// The part of the name that mates share: no comment, no `/1`, and no `.1` after `RUN.spot`.
    pub fn pair_id(&self) -> &'a [u8] {
        let id = &self.name[..memchr::memchr2(b' ', b'\t', self.name).unwrap_or(self.name.len())];
        match id {
            [shared @ .., b'/', b'0'..=b'9'] => shared,
            [shared @ .., b'.', b'0'..=b'9'] if shared.get(1..3) == Some(b"RR") && shared.contains(&b'.') => shared,
            _ => id,
        }
    }
}

/// Calls `visit` with each record of plain FASTQ. CRLF, empty lines between records and a missing
/// last line end are accepted.
pub fn for_each(mut input: impl Read, mut visit: impl FnMut(Record<'_>)) -> Result<(), Error> {
    let (mut buffer, mut filled, mut records) = (vec![0; BUFFER], 0, 0);
    loop {
        let is_last = fill(&mut input, &mut buffer, &mut filled).map_err(|cause| match cause.kind() {
            io::ErrorKind::UnexpectedEof => Error::CutOff { records },
            _ => Error::Unreadable { records, cause },
        })?;
        let mut rest = &buffer[..filled];
        while let Some(record) =
            next_record(&mut rest, is_last).map_err(|fault| Error::Malformed { record: records + 1, fault })?
        {
            visit(record);
            records += 1;
        }
        if is_last {
            return Ok(());
        }
        let left = rest.len();
        buffer.copy_within(filled - left..filled, 0);
        filled = left;
        if left >= LARGEST_RECORD_MIB << 20 {
            return Err(Error::Malformed {
                record: records + 1,
                fault: format!("is over the limit of {LARGEST_RECORD_MIB} MiB"),
            });
        }
        if left == buffer.len() {
            buffer.resize(left * 2, 0);
        }
    }
}

/// Fills `buffer`, and tells whether the input ended first.
fn fill(input: &mut impl Read, buffer: &mut [u8], filled: &mut usize) -> io::Result<bool> {
    while *filled < buffer.len() {
        match input.read(&mut buffer[*filled..]) {
            Ok(0) => return Ok(true),
            Ok(count) => *filled += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(false)
}

/// Takes one record off `rest`. `None` if there is no whole one; with `is_last`, if there is nothing.
#[inline]
fn next_record<'a>(rest: &mut &'a [u8], is_last: bool) -> Result<Option<Record<'a>>, String> {
    while let [b'\n' | b'\r', after @ ..] = rest {
        *rest = after;
    }
    if let Some(record) = usual_record(rest) {
        return Ok(Some(record));
    }
    let mut text = match rest {
        [] => return Ok(None),
        [b'@', text @ ..] => text,
        _ => return Err("does not start with `@`, so this is not four-line FASTQ".into()),
    };
    let incomplete = || if is_last { Err("is cut off".into()) } else { Ok(None) };
    let (Some(name), Some(sequence), Some(separator)) =
        (take_line(&mut text), take_line(&mut text), take_line(&mut text))
    else {
        return incomplete();
    };
    if separator.first() != Some(&b'+') {
        return Err("has no `+` on its third line, so this is not four-line FASTQ".into());
    }
    let quality = match take_line(&mut text) {
        Some(quality) => quality,
        None if is_last && text.len() >= sequence.len() => without_return(std::mem::take(&mut text)),
        None => return incomplete(),
    };
    if quality.len() != sequence.len() {
        return Err(format!("has {} bases and {} qualities", sequence.len(), quality.len()));
    }
    if !are_printable(sequence, quality) {
        return Err("holds a character that is no base or quality".into());
    }
    *rest = text;
    Ok(Some(Record { name, sequence, quality }))
}

/// A sound record with LF line ends, as nearly all are. Its quality line needs no search for its end.
#[inline]
fn usual_record<'a>(rest: &mut &'a [u8]) -> Option<Record<'a>> {
    let mut text = rest.strip_prefix(b"@")?;
    let (name, sequence) = (take_line(&mut text)?, take_line(&mut text)?);
    match text {
        [b'+', b'\n', after @ ..] => text = after,
        [b'+', ..] => drop(take_line(&mut text)?),
        _ => return None,
    }
    let (quality, after) = text.split_at_checked(sequence.len())?;
    *rest = after.strip_prefix(b"\n").filter(|_| are_printable(sequence, quality))?;
    Some(Record { name, sequence, quality })
}

#[inline]
fn take_line<'a>(text: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (line, after) = text.split_at(memchr(b'\n', text)?);
    *text = &after[1..];
    Some(without_return(line))
}

fn without_return(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\r").unwrap_or(line)
}

/// The two have the same length. In blocks, the last of which overlaps, so that all of it becomes
/// vector instructions.
#[inline]
fn are_printable(sequence: &[u8], quality: &[u8]) -> bool {
    let excess = |byte: u8| byte.wrapping_sub(b'!');
    let (Some(last_bases), Some(last_scores)) = (sequence.last_chunk::<16>(), quality.last_chunk::<16>()) else {
        return sequence.iter().chain(quality).all(u8::is_ascii_graphic);
    };
    let mut worst = [0; 16];
    for (bases, scores) in
        sequence.as_chunks::<16>().0.iter().zip(quality.as_chunks::<16>().0).chain([(last_bases, last_scores)])
    {
        worst = std::array::from_fn(|lane| worst[lane].max(excess(bases[lane])).max(excess(scores[lane])));
    }
    worst.into_iter().fold(0, u8::max) <= excess(b'~')
}
