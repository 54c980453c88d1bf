//! Gzip in and out.

use std::io::{self, BufRead, Read, Write};

use flate2::bufread::GzDecoder;
use libdeflater::CompressionLvl;

/// The text of a member that [`Writer`] writes, and its level.
const MEMBER: usize = 1 << 20;
const LEVEL: u8 = 3;
/// Ordinary reads expand about 5 times, and gzip can reach 1,000. The first bytes are exempt.
const LARGEST_EXPANSION: u64 = 250;
const FREE_EXPANSION: u64 = 128 << 20;
const FIRST_BYTE: u8 = 0x1f;

type Input<'a> = Box<dyn BufRead + Send + 'a>;

/// The text of `input`, whether it is plain or gzipped in any number of members.
pub fn inflated<'a>(mut input: impl BufRead + Send + 'a) -> io::Result<Box<dyn Read + Send + 'a>> {
    let is_gzip = input.fill_buf()?.first() == Some(&FIRST_BYTE);
    if !is_gzip {
        return Ok(Box::new(input));
    }
    Ok(Box::new(Inflater {
        decoder: GzDecoder::new(Counted::new(Box::new(input))),
        bytes: 0,
    }))
}

/// flate2's decoder for several members takes padding for a damaged member, so this goes from one to the next itself.
struct Inflater<'a> {
    decoder: GzDecoder<Counted<'a>>,
    bytes: u64,
}

impl Read for Inflater<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut length = self.decoder.read(buffer)?;
        while length == 0 && !buffer.is_empty() && self.start_next_member()? {
            length = self.decoder.read(buffer)?;
        }
        self.bytes += length as u64;
        let compressed = self.decoder.get_ref().bytes;
        let limit = FREE_EXPANSION.max(compressed.saturating_mul(LARGEST_EXPANSION));
        if self.bytes > limit {
            return Err(io::Error::other(format!(
                "the gzip data expands over {LARGEST_EXPANSION} times, which is the limit"
            )));
        }
        Ok(length)
    }
}

impl Inflater<'_> {
    /// Tells whether there is one.
    fn start_next_member(&mut self) -> io::Result<bool> {
        let input = self.decoder.get_mut();
        if input.fill_buf()?.first() != Some(&FIRST_BYTE) {
            skip_padding(input)?;
            return Ok(false);
        }
        let input = std::mem::replace(input, Counted::new(Box::new(io::empty())));
        self.decoder.reset(input);
        Ok(true)
    }
}

/// Tapes and `dd` fill a file up with zeros, which gzip passes over too. Anything else may be reads that would be lost.
fn skip_padding(input: &mut Counted<'_>) -> io::Result<()> {
    let end = input.bytes;
    loop {
        let bytes = input.fill_buf()?;
        if bytes.is_empty() {
            return Ok(());
        }
        if bytes.iter().any(|byte| *byte != 0) {
            return Err(io::Error::other(format!(
                "the gzip data ends at byte {end}, and is followed by something else"
            )));
        }
        let length = bytes.len();
        input.consume(length);
    }
}

struct Counted<'a> {
    input: Input<'a>,
    bytes: u64,
}

impl<'a> Counted<'a> {
    fn new(input: Input<'a>) -> Self {
        Self { input, bytes: 0 }
    }
}

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.input.read(buffer)?;
        self.bytes += length as u64;
        Ok(length)
    }
}

impl BufRead for Counted<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.input.fill_buf()
    }

    fn consume(&mut self, length: usize) {
        self.bytes += length as u64;
        self.input.consume(length);
    }
}

/// libdeflate is the fastest at a useful size, and compresses whole buffers only. So a file is a series of members.
pub struct Compressor {
    codec: libdeflater::Compressor,
    member: Vec<u8>,
}

impl Compressor {
    pub fn new(level: u8) -> Self {
        let level = CompressionLvl::new(level.into()).unwrap_or_default();
        Self {
            codec: libdeflater::Compressor::new(level),
            member: Vec::new(),
        }
    }

    pub fn member(&mut self, text: &[u8]) -> io::Result<&[u8]> {
        let room = self.codec.gzip_compress_bound(text.len());
        if self.member.len() < room {
            self.member.resize(room, 0);
        }
        let length = self
            .codec
            .gzip_compress(text, &mut self.member)
            .map_err(io::Error::other)?;
        Ok(&self.member[..length])
    }
}

/// Writes gzip. [`Write::flush`] ends a member, and must come last.
pub struct Writer<W> {
    output: W,
    compressor: Compressor,
    text: Vec<u8>,
}

impl<W: Write> Writer<W> {
    pub fn new(output: W) -> Self {
        Self {
            output,
            compressor: Compressor::new(LEVEL),
            text: Vec::new(),
        }
    }
}

impl<W: Write> Write for Writer<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.text.len() >= MEMBER {
            self.flush()?;
        }
        self.text.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.write_all(self.compressor.member(&self.text)?)?;
        self.text.clear();
        Ok(())
    }
}
