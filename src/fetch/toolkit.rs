//! Turning an `.sra` archive into FASTQ with NCBI's toolkit, and not taking its word for the result.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use fs_err as fs;

use super::layout::{ReadFile, ReadSet, Role};
use super::stream::Trouble;
use crate::error::Error;
use crate::files::if_present;
use crate::reads::{Summary, gzip};
use crate::services::ids::RunId;
use crate::text::{excerpt, regex};

const PROGRAMS: [&str; 3] = ["fasterq-dump", "kdbmeta", "sra-stat"];

/// Without all four, the toolkit looks up hosts and asks for cloud credentials even for a local file.
const SETTINGS: &str = r#"/LIBS/GUID = "00000000-0000-4000-8000-000000000001"
/repository/remote/disabled = "true"
/libs/cloud/provider = "none"
/libs/cloud/report_instance_identity = "false"
"#;

/// Checked before an archive is downloaded.
pub(super) fn require() -> Result<(), Error> {
    match PROGRAMS
        .iter()
        .find(|program| crate::files::find_program(program).is_none())
    {
        Some(missing) => Err(Error::failed(format!(
            "converting NCBI's archive needs {missing}, which is not on PATH; install the SRA toolkit with `apt-get install sra-toolkit`"
        ))),
        None => Ok(()),
    }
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
        fs::hard_link(archive, &link).or_else(|_| fs::copy(archive, &link).map(drop))?;
        Ok(conversion)
    }

    /// By the mark that stripping the qualities leaves. Labels and file names mislead.
    pub(super) fn is_lite(&self) -> Result<bool, Trouble> {
        let output = self.run("kdbmeta", &[&self.archive, "SOFTWARE/delite"])?;
        match output.status.code() {
            Some(code @ (0 | 3)) => Ok(code == 0),
            _ => Err(refused("kdbmeta", &output)),
        }
    }

    /// The archive's biological reads, compressed if they are to be kept. `spots` is NCBI's count.
    pub(super) fn reads(&self, spots: Option<u64>, keep: bool) -> Result<ReadSet, Trouble> {
        let (held, biological) = self.statistics()?;
        if let Some(spots) = spots.filter(|spots| *spots != held) {
            let amount = if held < spots { "few" } else { "many" };
            return Err(Trouble::Content(format!(
                "too {amount} reads: the archive holds {held} spots, and NCBI counts {spots}"
            )));
        }
        let names = self.dump()?;
        let roles = Role::of_all(names.iter().map(String::as_str)).map_err(Trouble::Content)?;
        let files = std::thread::scope(|scope| {
            let readers: Vec<_> = names
                .iter()
                .zip(roles)
                .map(|(name, role)| {
                    scope.spawn(move || read_file(&self.dir.join("out").join(name), role, keep))
                })
                .collect();
            readers
                .into_iter()
                .map(|reader| {
                    reader
                        .join()
                        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                })
                .collect::<Result<_, _>>()
        })?;
        let reads = ReadSet::new(files).map_err(Trouble::Content)?;
        match reads.total(|_| true).bases {
            written if written == biological => Ok(reads),
            written => Err(Trouble::Content(format!(
                "the toolkit wrote {written} bases, and sra-stat counts {biological} biological ones"
            ))),
        }
    }

    /// Spots, and biological bases.
    fn statistics(&self) -> Result<(u64, u64), Trouble> {
        let output = self.run("sra-stat", &["-x", "--quick", &self.archive])?;
        let xml = String::from_utf8_lossy(&output.stdout);
        let count = |pattern: &regex_lite::Regex| pattern.captures(&xml)?[1].parse().ok();
        let counts = count(regex!(r#"<Run [^>]*\bspot_count="(\d+)""#))
            .zip(count(regex!(r#"<Run [^>]*\bbase_count_bio="(\d+)""#)));
        counts
            .filter(|_| output.status.success())
            .ok_or_else(|| refused("sra-stat", &output))
    }

    /// The names of the FASTQ files. Some failures end with status 0 and no file.
    fn dump(&self) -> Result<Vec<String>, Trouble> {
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
        let entries = fs::read_dir(self.dir.join("out"))?
            .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
        let names = entries.collect::<io::Result<Vec<_>>>()?;
        if output.status.success() && !names.is_empty() {
            return Ok(names);
        }
        Err(self
            .missing_reference()
            .unwrap_or_else(|| refused(program, &output)))
    }

    fn missing_reference(&self) -> Option<Trouble> {
        let listing =
            String::from_utf8(self.run("align-info", &[&self.archive]).ok()?.stdout).ok()?;
        let reference = listing
            .lines()
            .find(|line| line.contains(",remote"))?
            .split(',')
            .next()?;
        Some(Trouble::Content(format!(
            "the archive is aligned to the external reference {reference}, which goldref does not fetch"
        )))
    }

    fn run(&self, program: &str, arguments: &[&str]) -> Result<Output, Trouble> {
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
            Error::failed(format!(
                "{program} cannot be started: {error}; install the SRA toolkit with `apt-get install sra-toolkit`"
            ))
            .into()
        })
    }
}

fn refused(program: &str, output: &Output) -> Trouble {
    let said = String::from_utf8_lossy(&output.stderr);
    let said = said
        .lines()
        .find_map(|line| {
            line.split_once(" err: ")
                .or_else(|| line.split_once(" int: "))
        })
        .map_or(&*said, |(_, cause)| cause);
    Trouble::Content(format!(
        "{program} cannot read the archive ({}): {}",
        output.status,
        excerpt(said, 200)
    ))
}

fn read_file(plain: &Path, role: Role, keep: bool) -> Result<ReadFile, Trouble> {
    let path = keep.then(|| plain.with_extension("gz"));
    let mut tee = Tee {
        input: fs::File::open(plain)?,
        copy: path
            .as_ref()
            .map(fs::File::create)
            .transpose()?
            .map(gzip::Writer::new),
    };
    let summary = Summary::of_plain(&mut tee).map_err(|error| match error {
        crate::reads::fastq::Error::Unreadable { cause, .. } => cause.into(),
        fault => Trouble::Content(format!("the toolkit's output is not sound: {fault}")),
    })?;
    tee.copy.as_mut().map(Write::flush).transpose()?;
    fs::remove_file(plain)?;
    Ok(ReadFile {
        role,
        summary,
        path,
    })
}

struct Tee {
    input: fs::File,
    copy: Option<gzip::Writer<fs::File>>,
}

impl Read for Tee {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer)?;
        self.copy
            .as_mut()
            .map(|copy| copy.write_all(&buffer[..count]))
            .transpose()?;
        Ok(count)
    }
}
