//! Turning an `.sra` archive into FASTQ with NCBI's toolkit, and not taking its word for the result.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use fs_err as fs;
use quick_xml::events::Event;

use super::layout::{ReadFile, ReadSet, Role};
use super::run_error::RunError;
use super::verified::Qualities;
use crate::error::Error;
use crate::files::{find_program, if_present};
use crate::reads::{ReadTags, Summary, fastq, gzip};
use crate::services::ids::RunId;
use crate::table::delimited;
use crate::text::excerpt;

const PROGRAMS: [&str; 3] = ["fasterq-dump", "kdbmeta", "sra-stat"];
const INSTALL_HINT: &str = "install the SRA toolkit with `apt-get install sra-toolkit`";

/// Without all four, the toolkit looks up hosts and asks for cloud credentials even for a local file.
const SETTINGS: &str = r#"/LIBS/GUID = "00000000-0000-4000-8000-000000000001"
/repository/remote/disabled = "true"
/libs/cloud/provider = "none"
/libs/cloud/report_instance_identity = "false"
"#;

/// Checked before an archive is downloaded.
pub(super) fn require() -> Result<(), Error> {
    for program in PROGRAMS {
        if find_program(program).is_none() {
            let cause = format!("converting NCBI's archive needs {program}, which is not on PATH");
            return Err(Error::local(cause).hint(INSTALL_HINT));
        }
    }
    Ok(())
}

/// What `sra-stat` counts in an archive.
struct Statistics {
    spots: u64,
    biological_bases: u64,
}

/// An archive in a fresh folder, which also serves the toolkit as its home.
pub(super) struct Conversion {
    dir: PathBuf,
    /// A path, since a bare accession would be looked up. Its stem goes into the read names.
    archive: String,
}

impl Conversion {
    pub(super) fn prepare(run: &RunId, archive: &Path) -> io::Result<Self> {
        let dir = std::path::absolute(archive.with_extension("work"))?;
        if_present(fs::remove_dir_all(&dir))?;
        fs::create_dir_all(dir.join("out"))?;
        fs::write(dir.join("settings.mkfg"), SETTINGS)?;
        let conversion = Self {
            dir,
            archive: format!("./{run}.sra"),
        };
        let link = conversion.dir.join(&conversion.archive);
        if fs::hard_link(archive, &link).is_err() {
            fs::copy(archive, &link)?;
        }
        Ok(conversion)
    }

    /// By the mark that stripping the qualities leaves. Labels and file names mislead.
    pub(super) fn qualities(&self) -> Result<Qualities, RunError> {
        let output = self.run("kdbmeta", &[&self.archive, "SOFTWARE/delite"])?;
        match output.status.code() {
            Some(0) => Ok(Qualities::Lite),
            Some(3) => Ok(Qualities::Submitted),
            _ => Err(refused("kdbmeta", &output)),
        }
    }

    /// The archive's biological reads, compressed if they are to be kept. `spots` is NCBI's count.
    pub(super) fn reads(&self, spots: Option<u64>, keep: bool) -> Result<ReadSet, RunError> {
        let statistics = self.statistics()?;
        let held = statistics.spots;
        if let Some(stated) = spots
            && stated != held
        {
            let amount = if held < stated { "few" } else { "many" };
            return Err(RunError::content(format!(
                "too {amount} reads: the archive holds {held} spots, and NCBI counts {stated}"
            )));
        }
        let names = self.dump()?;
        let files = self.read_files(&names, keep)?;
        let reads = ReadSet::new(files).map_err(RunError::content)?;
        let written = reads.total().bases;
        if written != statistics.biological_bases {
            return Err(RunError::content(format!(
                "the toolkit wrote {written} bases, and sra-stat counts {} biological ones",
                statistics.biological_bases
            )));
        }
        Ok(reads)
    }

    /// Reads the toolkit's output, each file on a thread of its own.
    fn read_files(&self, names: &[String], keep: bool) -> Result<Vec<ReadFile>, RunError> {
        let roles = Role::of_all(names.iter().map(String::as_str)).map_err(RunError::content)?;
        std::thread::scope(|scope| {
            let mut readers = Vec::new();
            for (name, role) in names.iter().zip(roles) {
                let path = self.dir.join("out").join(name);
                readers.push(scope.spawn(move || read_file(&path, role, keep)));
            }
            let mut files = Vec::new();
            for reader in readers {
                match reader.join() {
                    Ok(file) => files.push(file?),
                    Err(panic) => std::panic::resume_unwind(panic),
                }
            }
            Ok(files)
        })
    }

    fn statistics(&self) -> Result<Statistics, RunError> {
        let output = self.run("sra-stat", &["-x", "--quick", &self.archive])?;
        match parse_statistics(&String::from_utf8_lossy(&output.stdout)) {
            Some(statistics) if output.status.success() => Ok(statistics),
            _ => Err(refused("sra-stat", &output)),
        }
    }

    /// The names of the FASTQ files. Some failures end with status 0 and no file.
    fn dump(&self) -> Result<Vec<String>, RunError> {
        let threads = std::thread::available_parallelism()
            .map_or(2, |cores| cores.get().clamp(2, 8))
            .to_string();
        let shared = ["--split-3", "--skip-technical", "-O", "out", &self.archive];
        let mut program = "fasterq-dump";
        let mut output = self.run(
            program,
            &[&["-e", &threads, "-t", "."], &shared[..]].concat(),
        )?;
        // Before 3.0.5 it refuses PacBio. Its slow forerunner serves only then, as it drops third reads.
        if !output.status.success() && String::from_utf8_lossy(&output.stderr).contains("PACBIO") {
            program = "fastq-dump";
            output = self.run(program, &shared)?;
        }
        let mut names = Vec::new();
        for entry in fs::read_dir(self.dir.join("out"))? {
            names.push(entry?.file_name().to_string_lossy().into_owned());
        }
        if output.status.success() && !names.is_empty() {
            return Ok(names);
        }
        Err(self
            .missing_reference()
            .unwrap_or_else(|| refused(program, &output)))
    }

    fn missing_reference(&self) -> Option<RunError> {
        let output = self.run("align-info", &[&self.archive]).ok()?;
        let listing = String::from_utf8_lossy(&output.stdout);
        let remote = delimited::loose(&listing, b',').find(|row| row.text.contains(",remote"))?;
        let reference = remote.cells().next()?;
        Some(RunError::content(format!(
            "the archive is aligned to the external reference {reference}, which goldref does not fetch"
        )))
    }

    fn run(&self, program: &str, arguments: &[&str]) -> Result<Output, RunError> {
        let mut command = Command::new(program);
        command
            .args(arguments)
            .current_dir(&self.dir)
            .stdin(Stdio::null());
        command
            .env("HOME", &self.dir)
            .env("NCBI_SETTINGS", self.dir.join("settings.mkfg"))
            .env_remove("NCBI_API_KEY");
        command.output().map_err(|error| {
            let cause = format!("{program} cannot be started: {error}");
            RunError::Local(Error::local(cause).hint(INSTALL_HINT))
        })
    }
}

/// The counts are attributes of the element `Run`.
fn parse_statistics(xml: &str) -> Option<Statistics> {
    let mut reader = quick_xml::Reader::from_str(xml);
    let run = loop {
        match reader.read_event().ok()? {
            Event::Start(tag) | Event::Empty(tag) if tag.name().as_ref() == "Run" => break tag,
            Event::Eof => return None,
            _ => {}
        }
    };
    let count = |name: &str| {
        let attribute = run.try_get_attribute(name).ok()??;
        attribute.value.parse().ok()
    };
    Some(Statistics {
        spots: count("spot_count")?,
        biological_bases: count("base_count_bio")?,
    })
}

fn refused(program: &str, output: &Output) -> RunError {
    let log = String::from_utf8_lossy(&output.stderr);
    // The toolkit starts each line with the time, its own name and the level.
    let first_error = log.lines().find_map(|line| {
        line.split_once(" err: ")
            .or_else(|| line.split_once(" int: "))
    });
    let cause = first_error.map_or(&*log, |(_, cause)| cause);
    RunError::content(format!(
        "{program} cannot read the archive ({}): {}",
        output.status,
        excerpt(cause, 200)
    ))
}

/// Summarizes a file of the toolkit's and removes it. With `keep`, a gzipped copy stays.
fn read_file(plain: &Path, role: Role, keep: bool) -> Result<ReadFile, RunError> {
    let path = keep.then(|| plain.with_extension("gz"));
    let mut tee = Tee {
        input: fs::File::open(plain)?,
        copy: None,
    };
    if let Some(path) = &path {
        tee.copy = Some(gzip::Writer::new(fs::File::create(path)?));
    }
    let wants_tags = !keep && role.is_first_or_second_mate();
    let mut tags = wants_tags.then(ReadTags::default);
    let summary = Summary::of_plain(&mut tee, tags.as_mut()).map_err(|error| match error {
        fastq::Error::Unreadable { cause, .. } => cause.into(),
        fault => RunError::content(format!("the toolkit's output is not sound: {fault}")),
    })?;
    if let Some(copy) = &mut tee.copy {
        copy.flush()?;
    }
    fs::remove_file(plain)?;
    Ok(ReadFile {
        role,
        summary,
        tags,
        path,
    })
}

/// A file that is compressed into `copy` as it is read.
struct Tee {
    input: fs::File,
    copy: Option<gzip::Writer<fs::File>>,
}

impl Read for Tee {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer)?;
        if let Some(copy) = &mut self.copy {
            copy.write_all(&buffer[..count])?;
        }
        Ok(count)
    }
}
