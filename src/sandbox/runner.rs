//! The command that runs a script: in the task's image, under bubblewrap, or as it is.

use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::RanIn;
use super::mounts::{DATA, Mounts, SOLUTION};
use crate::config::{Sandbox, Settings};
use crate::error::{Error, Result};
use crate::files::find_program;

const SCRIPT_COMMAND: [&str; 2] = ["bash", "/solution/solve.sh"];
/// Passed by name, so that no value is ever on a command line.
const PASSED_VARIABLES: [&str; 8] = [
    "NCBI_API_KEY",
    "NCBI_EMAIL",
    "https_proxy",
    "HTTPS_PROXY",
    "http_proxy",
    "HTTP_PROXY",
    "no_proxy",
    "NO_PROXY",
];
/// Of use only with the host's programs.
const HOST_VARIABLES: [&str; 6] = [
    "PATH",
    "LANG",
    "LC_ALL",
    "SSL_CERT_FILE",
    "CURL_CA_BUNDLE",
    "REQUESTS_CA_BUNDLE",
];
const SYSTEM_FOLDERS: [&str; 9] = [
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc",
    "/opt",
    "/run/systemd/resolve",
];
/// Runs its arguments, and ends its whole process group once its stdin closes.
const END_WITH_STDIN: &str =
    r#"exec 3<&0 </dev/null; { read -r _ <&3; kill -s KILL 0; } >/dev/null 2>&1 & exec "$@" 3<&-"#;

pub enum Runner<'a> {
    Engine {
        program: &'static str,
        image: &'a str,
    },
    Bubblewrap {
        program: PathBuf,
    },
    NoSandbox,
}

impl<'a> Runner<'a> {
    pub fn choose(sandbox: Sandbox, image: Option<&'a str>, is_cut_off: bool) -> Result<Self> {
        match sandbox {
            Sandbox::Docker => Self::engine("docker", image),
            Sandbox::Podman => Self::engine("podman", image),
            Sandbox::Bubblewrap => Self::bubblewrap(),
            Sandbox::None if is_cut_off => {
                Err(Error::input("only a sandbox can keep a script offline")
                    .hint("leave out --no-isolation"))
            }
            Sandbox::None => Ok(Self::NoSandbox),
            Sandbox::Auto => Self::first_installed(image),
        }
    }

    fn first_installed(image: Option<&'a str>) -> Result<Self> {
        let runners = [
            Self::engine("docker", image),
            Self::engine("podman", image),
            Self::bubblewrap(),
        ];
        runners.into_iter().flatten().next().ok_or_else(|| {
            Error::local(
                "the script needs Docker or Podman with the task's `docker_image`, or bubblewrap",
            )
            .hint("install one, or give --no-isolation")
        })
    }

    fn engine(program: &'static str, image: Option<&'a str>) -> Result<Self> {
        // The engine would take such a name for a flag.
        let Some(image) = image.filter(|image| !image.starts_with('-')) else {
            let cause = format!("the task names no image for {program}");
            return Err(Error::input(cause).hint("set `docker_image` under [environment]"));
        };
        installed(program)?;
        Ok(Self::Engine { program, image })
    }

    fn bubblewrap() -> Result<Self> {
        Ok(Self::Bubblewrap {
            program: installed("bwrap")?,
        })
    }

    pub fn command(&self, mounts: &Mounts, has_network: bool, settings: &Settings) -> Command {
        let own_variables = own_variables(settings);
        let mut command = match self {
            Self::Engine { program, image } => {
                in_image(program, image, mounts, has_network, &own_variables)
            }
            Self::Bubblewrap { program } => under_bubblewrap(program, mounts, has_network),
            Self::NoSandbox => with_no_sandbox(mounts),
        };
        command.envs(own_variables);
        command
    }

    pub fn ran_in(&self) -> RanIn {
        let runner = match self {
            Self::Engine { program, .. } => program,
            Self::Bubblewrap { .. } => "bubblewrap",
            Self::NoSandbox => "none",
        };
        RanIn {
            runner,
            uses_image: matches!(self, Self::Engine { .. }),
        }
    }

    /// An engine that is installed need not be running, or have the image. Its place is not taken
    /// unasked, since other programs could give other gold.
    pub fn hint(&self) -> Option<&'static str> {
        match self {
            Self::Engine { .. } => {
                Some("if the engine is at fault, --sandbox bubblewrap does without it")
            }
            Self::Bubblewrap { .. } | Self::NoSandbox => None,
        }
    }

    /// A container outlives the program that started it.
    pub fn stop(&self, mounts: &Mounts) {
        if let Self::Engine { program, .. } = self {
            let mut kill = Command::new(program);
            kill.arg("kill").arg(mounts.name());
            // It may have ended by itself.
            let _ = kill.stdout(Stdio::null()).stderr(Stdio::null()).status();
        }
    }
}

fn installed(program: &str) -> Result<PathBuf> {
    find_program(program).ok_or_else(|| {
        Error::local(format!("{program} is not on PATH"))
            .hint("install it, or choose another --sandbox")
    })
}

/// What goldref was told, for a script that calls goldref or knows of it.
fn own_variables(settings: &Settings) -> Vec<(&'static str, String)> {
    let mut variables = Vec::new();
    if settings.offline {
        variables.push(("BIOTERM_OFFLINE", "1".into()));
    }
    if let Some(mirror) = &settings.mirror {
        variables.push((
            "GOLDREF_MIRROR",
            mirror.as_str().trim_end_matches('/').into(),
        ));
    }
    variables
}

fn in_image(
    program: &str,
    image: &str,
    mounts: &Mounts,
    has_network: bool,
    own_variables: &[(&str, String)],
) -> Command {
    let mut command = Command::new(program);
    command
        .args(["run", "--rm", "--init", "--name"])
        .arg(mounts.name());
    command.args(["--workdir", "/app"]);
    if program == "docker" {
        // Its daemon is root, and would leave files that we cannot remove.
        let user = rustix::process::getuid().as_raw();
        let group = rustix::process::getgid().as_raw();
        command.args(["--user", &format!("{user}:{group}"), "--env", "HOME=/tmp"]);
    }
    if !has_network {
        command.arg("--network=none");
    }
    let volume =
        |dir: &Path, inside: &str| OsString::from_iter([dir.as_os_str(), OsStr::new(inside)]);
    for mount in &mounts.read_only {
        command
            .arg("--volume")
            .arg(volume(&mount.on_host, &format!(":{}:ro", mount.inside)));
    }
    command
        .arg("--volume")
        .arg(volume(&mounts.output, ":/app/output"));
    for name in PASSED_VARIABLES {
        if std::env::var_os(name).is_some() {
            command.args(["--env", name]);
        }
    }
    for (name, _) in own_variables {
        command.args(["--env", name]);
    }
    command.arg(image).args(SCRIPT_COMMAND);
    command
}

fn under_bubblewrap(program: &Path, mounts: &Mounts, has_network: bool) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("HOME", "/tmp");
    for name in PASSED_VARIABLES.into_iter().chain(HOST_VARIABLES) {
        if let Some(value) = std::env::var_os(name) {
            command.env(name, value);
        }
    }
    // Root would otherwise keep the right to mount the folders anew, and writable.
    command.args(["--unshare-all", "--cap-drop", "ALL"]);
    command.args(["--die-with-parent", "--new-session"]);
    command.args(["--proc", "/proc", "--dev", "/dev"]);
    if has_network {
        command.arg("--share-net");
    }
    for name in ["tmp", "app"] {
        command
            .arg("--bind")
            .arg(mounts.scratch.path().join(name))
            .arg(format!("/{name}"));
    }
    let host_folders = host_folders();
    for dir in &host_folders {
        command.arg("--ro-bind-try").args([dir, dir]);
    }
    if let Some(gold) = &mounts.gold
        && host_folders.iter().any(|dir| gold.starts_with(dir))
    {
        command.arg("--tmpfs").arg(gold);
    }
    for mount in &mounts.read_only {
        command
            .arg("--ro-bind")
            .arg(&mount.on_host)
            .arg(mount.inside);
    }
    command
        .args(["--remount-ro", "/", "--chdir", "/app", "--"])
        .args(SCRIPT_COMMAND);
    command
}

/// The system's folders, and those on `PATH`.
fn host_folders() -> Vec<PathBuf> {
    let mut folders: Vec<PathBuf> = SYSTEM_FOLDERS.map(PathBuf::from).into();
    let path = std::env::var_os("PATH").unwrap_or_default();
    for dir in std::env::split_paths(&path) {
        let is_in_system = SYSTEM_FOLDERS.iter().any(|system| dir.starts_with(system));
        if is_in_system || !dir.is_absolute() {
            continue;
        }
        // A Python or conda environment needs what is beside its `bin`.
        match dir.parent() {
            Some(parent) if is_environment(parent) => folders.push(parent.into()),
            _ => folders.push(dir),
        }
    }
    folders
}

fn is_environment(dir: &Path) -> bool {
    dir.join("pyvenv.cfg").exists() || dir.join("conda-meta").exists()
}

/// Nothing can be mounted, so the script is told where its folders are.
fn with_no_sandbox(mounts: &Mounts) -> Command {
    let app = mounts.scratch.path().join("app");
    if let Some(data) = mounts.on_host(DATA) {
        let _ = std::os::unix::fs::symlink(data, app.join("data"));
    }
    let mut command = Command::new("/bin/sh");
    command.args(["-c", END_WITH_STDIN, "sh", "bash"]);
    if let Some(solution) = mounts.on_host(SOLUTION) {
        command.arg(solution.join("solve.sh"));
    }
    command.process_group(0).current_dir(&app);
    command
        .env("APP_DIR", &app)
        .env("DATA_DIR", app.join("data"))
        .env("OUTPUT_DIR", &mounts.output);
    command
}
