//! One pass over a download: its md5, its copy on disk if one is kept, and a look at its content.

use std::io::{self, BufRead, Read, Write};
use std::path::Path;

use bytes::{Buf, Bytes};
use fs_err as fs;
use md5::Digest;
use tokio::sync::mpsc;

use crate::error::Error;
use crate::files::if_present;
use crate::progress::Event;
use crate::upstream::{Download, Fault, Http, Md5, RemoteFile};

/// Chunks on their way from the network to the thread that reads them; this bounds memory.
const CHUNKS_IN_FLIGHT: usize = 8;
const CHUNK_FROM_DISK: u64 = 256 << 10;
/// A file can take hours, so a wrong md5 gets fewer retries than a request does.
const MOST_REPEATS: usize = 2;

/// Why a file, or a run, was not got.
#[derive(Debug, thiserror::Error)]
pub(super) enum Trouble {
    /// It did not arrive as it is listed. It may yet, another day.
    #[error("{cause}")]
    Transfer { cause: String, is_outage: bool },
    /// It is what the archive has, and will not do.
    #[error("{0}")]
    Content(String),
    /// This machine is at fault, so another source would fare no better.
    #[error(transparent)]
    Local(#[from] Error),
}

impl From<Fault> for Trouble {
    fn from(fault: Fault) -> Self {
        Self::Transfer { is_outage: fault.is_outage(), cause: fault.to_string() }
    }
}

impl From<io::Error> for Trouble {
    fn from(error: io::Error) -> Self {
        Self::Local(error.into())
    }
}

/// Reads a file's content. The error says what is wrong with it.
pub(super) type Inspect<T> = fn(&mut dyn BufRead) -> Result<T, String>;

/// Downloads `file` through `inspect`. With `keep`, the bytes also go to that path, and whatever is
/// there already is taken as their start.
pub(super) async fn receive<T: Send + 'static>(
    http: &Http,
    file: &RemoteFile,
    keep: Option<&Path>,
    inspect: Inspect<T>,
) -> Result<T, Trouble> {
    let mut download = Download::queue(http, file).await?;
    let mut repeats = http.policy().retries.min(MOST_REPEATS);
    loop {
        let kept = keep.map_or(Ok(0), |path| kept_bytes(path, file))?;
        download.seek(kept);
        http.progress().emit(Event::FileStarted(file.name(), file.bytes));
        let outcome = pass(http, &mut download, file, keep, inspect).await;
        http.progress().emit(Event::FileEnded(file.name(), outcome.as_ref().is_ok_and(|(md5, _)| *md5 == file.md5)));
        let (md5, content) = outcome?;
        if md5 == file.md5 {
            return content.map_err(|fault| Trouble::Content(format!("{}: {fault}", file.name())));
        }
        keep.map(fs::remove_file).transpose()?;
        let cause = format!("{}: wrong md5: the download has {md5}, and the archive lists {}", file.name(), file.md5);
        // Bytes kept from another day may be those of a file that has changed since.
        if kept == 0 {
            repeats =
                repeats.checked_sub(1).ok_or_else(|| Trouble::Transfer { cause: cause.clone(), is_outage: false })?;
        }
        http.progress().emit(Event::Retry(&cause, std::time::Duration::ZERO));
    }
}

fn kept_bytes(path: &Path, file: &RemoteFile) -> io::Result<u64> {
    match if_present(fs::metadata(path))?.map(|metadata| metadata.len()) {
        Some(length) if length > file.bytes => fs::remove_file(path).map(|()| 0),
        length => Ok(length.unwrap_or(0)),
    }
}

async fn pass<T: Send + 'static>(
    http: &Http,
    download: &mut Download<'_>,
    file: &RemoteFile,
    keep: Option<&Path>,
    inspect: Inspect<T>,
) -> Result<(Md5, Result<T, String>), Trouble> {
    let (sender, receiver) = mpsc::channel(CHUNKS_IN_FLIGHT);
    let (progress, name) = (http.progress().clone(), file.name().to_owned());
    let mut incoming =
        Incoming::new(receiver, keep, Box::new(move |position| progress.emit(Event::FileAdvanced(&name, position))))?;
    let reader = tokio::task::spawn_blocking(move || {
        let content = inspect(&mut incoming);
        incoming.finish().map(|md5| (md5, content))
    });
    let sent = async move {
        while let Some(chunk) = download.next().await? {
            if sender.send(chunk).await.is_err() {
                break;
            }
        }
        Ok::<(), Fault>(())
    }
    .await;
    let read = reader.await.map_err(io::Error::other)??;
    sent?;
    Ok(read)
}

/// The bytes of a file in order: first those on disk, then those from the network.
struct Incoming {
    network: mpsc::Receiver<Bytes>,
    copy: Option<fs::File>,
    is_replaying: bool,
    chunk: Bytes,
    md5: md5::Md5,
    position: u64,
    report: Box<dyn Fn(u64) + Send>,
    /// Kept apart, so that a full disk is not taken for bad content.
    disk_error: Option<io::Error>,
}

impl Incoming {
    fn new(network: mpsc::Receiver<Bytes>, keep: Option<&Path>, report: Box<dyn Fn(u64) + Send>) -> io::Result<Self> {
        let copy =
            keep.map(|path| fs::OpenOptions::new().read(true).append(true).create(true).open(path)).transpose()?;
        Ok(Self {
            network,
            copy,
            is_replaying: true,
            chunk: Bytes::new(),
            md5: md5::Md5::new(),
            position: 0,
            report,
            disk_error: None,
        })
    }

    /// An empty chunk is the end.
    fn next_chunk(&mut self) -> io::Result<Bytes> {
        if let Some(copy) = self.copy.as_mut().filter(|_| self.is_replaying) {
            let mut bytes = Vec::with_capacity(CHUNK_FROM_DISK as usize);
            if copy.take(CHUNK_FROM_DISK).read_to_end(&mut bytes)? > 0 {
                return Ok(bytes.into());
            }
            self.is_replaying = false;
        }
        let chunk = self.network.blocking_recv().unwrap_or_default();
        self.copy.as_mut().map(|copy| copy.write_all(&chunk)).transpose()?;
        Ok(chunk)
    }

    /// Reads on to the end, however the inspection went: only the md5 tells damage in transit,
    /// which is worth another try, from a file that is bad at the archive.
    fn finish(mut self) -> io::Result<Md5> {
        while !self.fill_buf()?.is_empty() {
            self.chunk.clear();
        }
        self.disk_error.map_or_else(|| Ok(Md5::from_digest(&self.md5.finalize())), Err)
    }
}

impl BufRead for Incoming {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.chunk.is_empty() && self.disk_error.is_none() {
            self.chunk = self.next_chunk().map_err(|error| self.disk_error = Some(error)).unwrap_or_default();
            self.md5.update(&self.chunk);
            self.position += self.chunk.len() as u64;
            (self.report)(self.position);
        }
        Ok(&self.chunk)
    }

    fn consume(&mut self, count: usize) {
        self.chunk.advance(count);
    }
}

impl Read for Incoming {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}
