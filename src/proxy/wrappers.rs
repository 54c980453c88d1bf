//! Scripts that stand before the real tools on `PATH`.

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use fs_err as fs;
use serde::Serialize;

use crate::config::{Config, Problems, Settings};
use crate::error::{Error, Problem, Result};
use crate::text::{joined, regex, shell_word};

const SCRIPT: &str = include_str!("../../templates/wrapper.sh");
const TOOLS: [&str; 5] = ["curl", "wget", "esearch", "efetch", "esummary"];
/// The second line of each, by which they know one another.
const MARK: &str = "# goldref-wrapper";

/// Where to write wrappers, and for what.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct WrapperOptions {
    /// The folder.
    pub dir: PathBuf,
    /// Further programs to wrap, such as `python3`.
    pub also: Vec<String>,
    /// The names of the tasks. Empty means all that have fixtures.
    pub only: Vec<String>,
    /// The goldref program that they call.
    pub goldref: PathBuf,
}

/// What [`wrappers`] wrote.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Wrappers {
    /// The folder to put first on `PATH`.
    pub dir: PathBuf,
    /// The programs that are wrapped.
    pub tools: Vec<String>,
    /// The benchmark or pack that they answer from.
    pub fixtures: PathBuf,
    /// What the user may want to know.
    pub notes: Vec<String>,
}

/// Writes scripts that run the real tools, through the fixtures when `BIOTERM_OFFLINE` is set.
pub fn wrappers(settings: &Settings, options: &WrapperOptions) -> Result<Wrappers> {
    let dir = std::path::absolute(settings.dir.join(&options.dir))?;
    let tools: Vec<String> = TOOLS
        .into_iter()
        .map(Into::into)
        .chain(options.also.iter().cloned())
        .collect();
    Error::unless_empty(
        tools
            .iter()
            .filter_map(|tool| obstacle(&dir, tool))
            .collect(),
    )?;
    let root = || {
        Config::load(&settings.dir, None, &Problems::default())
            .root
            .join(".")
    };
    let fixtures = std::path::absolute(settings.pack().unwrap_or_else(root))?;
    // An image is often built before its pack is there to mount.
    let notes = match fixtures.exists() {
        true => super::open_checked(settings, &options.only)?.1,
        false => vec![format!(
            "{} does not exist yet; it must when the tools run offline",
            fixtures.display()
        )],
    };
    let (goldref, place) = (
        options.goldref.display().to_string(),
        fixtures.display().to_string(),
    );
    let only = options.only.iter().flat_map(|task| ["--only", task]);
    let call = joined(
        [&goldref, "fixtures", "exec", "--wrapped", &place]
            .into_iter()
            .chain(only)
            .map(shell_word),
        " ",
    );
    fs::create_dir_all(&dir)?;
    tools.iter().try_for_each(|tool| write(&dir, tool, &call))?;
    Ok(Wrappers {
        dir,
        tools,
        fixtures,
        notes,
    })
}

fn obstacle(dir: &Path, tool: &str) -> Option<Problem> {
    if !regex!(r"^\w[\w.+-]*$").is_match(tool) || ["goldref", "sh"].contains(&tool) {
        return Some(Problem::new(format!(
            "cannot wrap `{tool}`; give the bare name of a client, such as python3"
        )));
    }
    let path = dir.join(tool);
    let is_ours = fs::read_to_string(&path).is_ok_and(|script| script.lines().nth(1) == Some(MARK));
    (path.symlink_metadata().is_ok() && !is_ours).then(|| {
        Problem::in_file(
            &path,
            "is not a wrapper, and would be lost; give a folder of their own",
        )
    })
}

fn write(dir: &Path, tool: &str, call: &str) -> Result<()> {
    fs::write(
        dir.join(tool),
        SCRIPT.replace("@TOOL@", tool).replace("@GOLDREF@", call),
    )?;
    Ok(fs::set_permissions(
        dir.join(tool),
        std::fs::Permissions::from_mode(0o755),
    )?)
}

/// `PATH`, with wrappers first that keep a caller's own `--cacert` from the tools that are installed.
pub(super) fn path_with_shims(scratch: &Path) -> Result<OsString> {
    let folders: Vec<PathBuf> =
        std::env::split_paths(&std::env::var_os("PATH").unwrap_or("/usr/bin:/bin".into()))
            .collect();
    for tool in ["curl", "wget"]
        .into_iter()
        .filter(|tool| crate::files::find_program(tool).is_some())
    {
        write(scratch, tool, "goldref fixtures exec")?;
    }
    std::env::join_paths([scratch.into()].into_iter().chain(folders)).map_err(|error| {
        Error::failed(format!(
            "cannot put {} on PATH: {error}; set TMPDIR",
            scratch.display()
        ))
    })
}
