//! The command that runs a script: in the task's image, under bubblewrap, or as it is.

use std::ffi::{OsStr, OsString};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use fs_err as fs;

use super::Oracle;
use crate::config::{Sandbox, Settings};
use crate::error::{Error, Result};

const SCRIPT: [&str; 2] = ["bash", "/solution/solve.sh"];
/// Passed by name, so that no value is ever on a command line.
#[rustfmt::skip]
const PASSED: [&str; 8] =
    ["NCBI_API_KEY", "NCBI_EMAIL", "https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY", "no_proxy", "NO_PROXY"];
/// Of use only with the host's programs.
const HOST_VARIABLES: [&str; 6] = [
    "PATH",
    "LANG",
    "LC_ALL",
    "SSL_CERT_FILE",
    "CURL_CA_BUNDLE",
    "REQUESTS_CA_BUNDLE",
];
const SYSTEM: [&str; 9] = [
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
/// Ends its whole process group once its stdin closes.
const LIFELINE: &str =
    r#"exec 3<&0 </dev/null; { read -r _ <&3; kill -s KILL 0; } >/dev/null 2>&1 & exec "$@" 3<&-"#;

pub struct Mounts {
    scratch: tempfile::TempDir,
    pub output: PathBuf,
    /// Each folder here, and where the script sees it.
    read_only: Vec<(PathBuf, &'static str)>,
    gold: Option<PathBuf>,
}

impl Mounts {
    pub(super) fn new(oracle: &Oracle, with_fixtures: bool) -> Result<Self> {
        let scratch = tempfile::Builder::new()
            .prefix("goldref-")
            .permissions(PermissionsExt::from_mode(0o700))
            .tempdir()?;
        let output = scratch.path().join("app/output");
        for dir in [&output, &scratch.path().join("tmp")] {
            fs::create_dir_all(dir)?;
            // An image may run as any user.
            fs::set_permissions(dir, PermissionsExt::from_mode(0o777))?;
        }
        let fixtures =
            with_fixtures.then(|| (oracle.fixtures_dir.clone(), "/app/offline_fixtures"));
        let wanted = [
            (oracle.dir.join("solution"), "/solution"),
            (oracle.dir.join("data"), "/app/data"),
        ]
        .into_iter()
        .chain(fixtures);
        let read_only = wanted
            .filter_map(|(dir, inside)| Some((dir.canonicalize().ok()?, inside)))
            .collect();
        Ok(Self {
            scratch,
            output,
            read_only,
            gold: oracle.gold_dir.canonicalize().ok(),
        })
    }

    fn name(&self) -> &OsStr {
        self.scratch.path().file_name().unwrap_or_default()
    }
}

pub enum Runner<'a> {
    Engine {
        program: &'static str,
        image: &'a str,
    },
    Bubblewrap,
    Bare,
}

impl<'a> Runner<'a> {
    pub fn choose(sandbox: Sandbox, image: Option<&'a str>, is_cut_off: bool) -> Result<Self> {
        let engine = |program| match image.filter(|image| !image.starts_with('-')) {
            Some(image) => installed(program).map(|()| Self::Engine { program, image }),
            None => Err(format!(
                "the task names no image for {program}; set `docker_image` under [environment]"
            )),
        };
        let bubblewrap = || installed("bwrap").map(|()| Self::Bubblewrap);
        let runner = match sandbox {
            Sandbox::Docker => engine("docker"),
            Sandbox::Podman => engine("podman"),
            Sandbox::Bubblewrap => bubblewrap(),
            Sandbox::None if is_cut_off => Err("only a sandbox can keep a script offline; leave out --no-isolation".into()),
            Sandbox::None => Ok(Self::Bare),
            Sandbox::Auto => engine("docker").or_else(|_| engine("podman")).or_else(|_| bubblewrap()).map_err(|_| {
                "the script needs Docker or Podman with the task's `docker_image`, or bubblewrap; install one, or give --no-isolation".into()
            }),
        };
        runner.map_err(Error::local)
    }

    pub fn command(&self, mounts: &Mounts, has_network: bool, settings: &Settings) -> Command {
        let mut command = match *self {
            Self::Engine { program, image } => {
                return in_image(program, image, mounts, has_network, settings);
            }
            Self::Bubblewrap => under_bubblewrap(mounts, has_network),
            Self::Bare => bare(mounts),
        };
        command.envs(own_variables(settings));
        command
    }

    /// An engine that is installed need not be running, or have the image. Its place is not taken
    /// unasked, since other programs could give other gold.
    pub fn remedy(&self) -> &'static str {
        if matches!(self, Self::Engine { .. }) {
            "; if the engine is at fault, --sandbox bubblewrap does without it"
        } else {
            ""
        }
    }

    /// A container outlives the program that started it.
    pub fn stop(&self, mounts: &Mounts) {
        if let Self::Engine { program, .. } = self {
            let _ = Command::new(program)
                .arg("kill")
                .arg(mounts.name())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .status();
        }
    }
}

fn installed(program: &str) -> Result<(), String> {
    crate::files::find_program(program)
        .map(drop)
        .ok_or_else(|| format!("{program} is not on PATH; install it, or choose another --sandbox"))
}

fn own_variables(settings: &Settings) -> Vec<(&'static str, String)> {
    let offline = settings.offline.then(|| ("BIOTERM_OFFLINE", "1".into()));
    offline
        .into_iter()
        .chain(settings.mirror.as_ref().map(|mirror| {
            (
                "GOLDREF_MIRROR",
                mirror.as_str().trim_end_matches('/').into(),
            )
        }))
        .collect()
}

fn in_image(
    program: &str,
    image: &str,
    mounts: &Mounts,
    has_network: bool,
    settings: &Settings,
) -> Command {
    let mut command = Command::new(program);
    command
        .args(["run", "--rm", "--init", "--name"])
        .arg(mounts.name())
        .args(["--workdir", "/app"]);
    if program == "docker" {
        // Its daemon is root, and would leave files that we cannot remove.
        let user = format!(
            "{}:{}",
            rustix::process::getuid().as_raw(),
            rustix::process::getgid().as_raw()
        );
        command.args(["--user", &user, "--env", "HOME=/tmp"]);
    }
    command.args((!has_network).then_some("--network=none"));
    let volume =
        |dir: &Path, inside: &str| OsString::from_iter([dir.as_os_str(), OsStr::new(inside)]);
    for (dir, inside) in &mounts.read_only {
        command
            .arg("--volume")
            .arg(volume(dir, &format!(":{inside}:ro")));
    }
    command
        .arg("--volume")
        .arg(volume(&mounts.output, ":/app/output"));
    let own = own_variables(settings);
    let names = PASSED
        .into_iter()
        .filter(|name| std::env::var_os(name).is_some())
        .chain(own.iter().map(|(name, _)| *name));
    command
        .args(names.flat_map(|name| ["--env", name]))
        .envs(own.clone())
        .arg(image)
        .args(SCRIPT);
    command
}

fn under_bubblewrap(mounts: &Mounts, has_network: bool) -> Command {
    let mut command = Command::new(crate::files::find_program("bwrap").unwrap_or_default());
    let variables = PASSED
        .into_iter()
        .chain(HOST_VARIABLES)
        .filter_map(|name| Some((name, std::env::var_os(name)?)));
    command.env_clear().envs(variables).env("HOME", "/tmp");
    // Root would otherwise keep the right to mount the folders anew, and writable.
    command.args([
        "--unshare-all",
        "--cap-drop",
        "ALL",
        "--die-with-parent",
        "--new-session",
        "--proc",
        "/proc",
        "--dev",
        "/dev",
    ]);
    command.args(has_network.then_some("--share-net"));
    for name in ["tmp", "app"] {
        command
            .arg("--bind")
            .arg(mounts.scratch.path().join(name))
            .arg(format!("/{name}"));
    }
    let host = host_folders();
    host.iter()
        .for_each(|dir| _ = command.arg("--ro-bind-try").args([dir, dir]));
    if let Some(gold) = mounts
        .gold
        .as_ref()
        .filter(|gold| host.iter().any(|dir| gold.starts_with(dir)))
    {
        command.arg("--tmpfs").arg(gold);
    }
    mounts
        .read_only
        .iter()
        .for_each(|(dir, inside)| _ = command.arg("--ro-bind").arg(dir).arg(inside));
    command
        .args(["--remount-ro", "/", "--chdir", "/app", "--"])
        .args(SCRIPT);
    command
}

/// The system's folders, and those on `PATH`. A Python or conda environment needs what is beside its `bin`.
fn host_folders() -> Vec<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let is_environment = |dir: &&Path| {
        ["pyvenv.cfg", "conda-meta"]
            .iter()
            .any(|mark| dir.join(mark).exists())
    };
    let own = std::env::split_paths(&path)
        .filter(|dir| dir.is_absolute() && SYSTEM.iter().all(|system| !dir.starts_with(system)));
    let own = own.map(|dir| {
        dir.parent()
            .filter(is_environment)
            .unwrap_or(&dir)
            .to_owned()
    });
    SYSTEM.into_iter().map(PathBuf::from).chain(own).collect()
}

/// Nothing can be mounted, so the script is told where its folders are.
fn bare(mounts: &Mounts) -> Command {
    let app = mounts.scratch.path().join("app");
    let folder = |inside| {
        mounts
            .read_only
            .iter()
            .find(|(_, known)| *known == inside)
            .map(|(dir, _)| dir)
    };
    let _ = folder("/app/data").map(|data| std::os::unix::fs::symlink(data, app.join("data")));
    let mut command = Command::new("/bin/sh");
    command
        .args(["-c", LIFELINE, "sh", "bash"])
        .args(folder("/solution").map(|dir| dir.join("solve.sh")))
        .process_group(0);
    command
        .current_dir(&app)
        .env("APP_DIR", &app)
        .env("DATA_DIR", app.join("data"))
        .env("OUTPUT_DIR", &mounts.output);
    command
}
