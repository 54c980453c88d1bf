//! What a user can set up for a commit, and libgit2 would skip without a word.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use git2::{AttrCheckFlags, AttrValue};

use super::Library;
use crate::git::paths::within;

const COMMIT_HOOKS: [&str; 6] = [
    "pre-commit",
    "prepare-commit-msg",
    "commit-msg",
    "post-commit",
    "post-index-change",
    "reference-transaction",
];
/// Variables and settings that bear on a commit, and that libgit2 does not honour as git does.
const VARIABLES: [&str; 3] = ["GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS", "GIT_DIR"];
const SETTINGS: &str = r"^(core\.hookspath|core\.sharedrepository|hook\..*|author\..*|committer\..*|i18n\.commitencoding|includeif\.hasconfig.*)$";

impl Library {
    /// Why only the git program can commit `files` as the user expects, if that is so.
    pub fn why_program_is_needed(&self, files: &[PathBuf]) -> Option<String> {
        let hooks = self.repository.commondir().join("hooks");
        for hook in COMMIT_HOOKS {
            if is_executable(&hooks.join(hook)) {
                return Some(format!("it has a {hook} hook"));
            }
        }
        for variable in VARIABLES {
            if std::env::var_os(variable).is_some() {
                return Some(format!("{variable} is set"));
            }
        }
        let mut paths = files.iter().filter_map(|file| within(&self.top, file));
        if paths.any(|path| self.is_filtered(&path)) {
            return Some("a filter such as LFS applies to the gold or its inputs".into());
        }
        match self.unsupported_setting() {
            Ok(reason) => reason,
            Err(error) => Some(format!(
                "libgit2 cannot read its settings ({})",
                error.message()
            )),
        }
    }

    fn unsupported_setting(&self) -> Result<Option<String>, git2::Error> {
        let config = self.repository.config()?;
        if config.get_bool("commit.gpgsign").unwrap_or(false) {
            return Ok(Some("its commits are signed".into()));
        }
        let mut entries = config.entries(Some(SETTINGS))?;
        let Some(entry) = entries.next() else {
            return Ok(None);
        };
        let name = String::from_utf8_lossy(entry?.name_bytes());
        Ok(Some(format!("it sets {name}")))
    }

    fn is_filtered(&self, path: &Path) -> bool {
        self.has_attribute(path, "filter") || self.has_attribute(path, "working-tree-encoding")
    }

    /// An attribute that cannot be read counts as set.
    fn has_attribute(&self, path: &Path, name: &str) -> bool {
        let flags = AttrCheckFlags::FILE_THEN_INDEX;
        let Ok(value) = self.repository.get_attr_bytes(path, name, flags) else {
            return true;
        };
        let value = AttrValue::from_bytes(value);
        !matches!(value, AttrValue::Unspecified | AttrValue::False)
    }
}

fn is_executable(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|metadata| metadata.permissions().mode() & 0o111 != 0)
}
