//! Gzip in and out.

use std::io::{self, BufRead, Read, Write};

use flate2::bufread::MultiGzDecoder;
use libdeflater::{CompressionLvl, Compressor};

/// libdeflate compresses whole buffers only, so output is a series of members of this much text.
const MEMBER: usize = 1 << 20;
const LEVEL: i32 = 3;

/// The text of `input`, whether it is plain or gzipped in any number of members.
pub fn inflated<'a>(mut input: impl BufRead + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let is_gzip = input.fill_buf()?.first() == Some(&0x1f);
    Ok(if is_gzip { Box::new(MultiGzDecoder::new(input)) } else { Box::new(input) })
}

/// Writes gzip. [`Write::flush`] ends a member, and must come last.
pub struct Writer<W> {
    output: W,
    compressor: Compressor,
    text: Vec<u8>,
    member: Vec<u8>,
}

impl<W: Write> Writer<W> {
    pub fn new(output: W) -> Self {
        let compressor = Compressor::new(CompressionLvl::new(LEVEL).expect("the level is in range"));
        Self { output, compressor, text: Vec::new(), member: Vec::new() }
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
        self.member.resize(self.compressor.gzip_compress_bound(self.text.len()), 0);
        let length = self.compressor.gzip_compress(&self.text, &mut self.member).map_err(io::Error::other)?;
        self.text.clear();
        self.output.write_all(&self.member[..length])
    }
}
