//! Gzip in and out.

use std::io::{self, BufRead, Read, Write};

use flate2::bufread::MultiGzDecoder;
use libdeflater::CompressionLvl;

/// The text of a member that [`Writer`] writes, and its level.
const MEMBER: usize = 1 << 20;
const LEVEL: u8 = 3;

/// The text of `input`, whether it is plain or gzipped in any number of members.
pub fn inflated<'a>(mut input: impl BufRead + Send + 'a) -> io::Result<Box<dyn Read + Send + 'a>> {
    let is_gzip = input.fill_buf()?.first() == Some(&0x1f);
    Ok(if is_gzip { Box::new(MultiGzDecoder::new(input)) } else { Box::new(input) })
}

/// libdeflate is the fastest at a useful size, and compresses whole buffers only. So a file is a series of members.
pub struct Compressor {
    codec: libdeflater::Compressor,
    member: Vec<u8>,
}

impl Compressor {
    pub fn new(level: u8) -> Self {
        Self {
            codec: libdeflater::Compressor::new(CompressionLvl::new(level.into()).unwrap_or_default()),
            member: Vec::new(),
        }
    }

    pub fn member(&mut self, text: &[u8]) -> io::Result<&[u8]> {
        self.member.resize(self.member.len().max(self.codec.gzip_compress_bound(text.len())), 0);
        let length = self.codec.gzip_compress(text, &mut self.member).map_err(io::Error::other)?;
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
        Self { output, compressor: Compressor::new(LEVEL), text: Vec::new() }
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
