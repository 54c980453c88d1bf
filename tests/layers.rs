//! The order of modules that `docs/architecture.md` draws, and who may name a service.

use std::path::Path;

use regex_lite::Regex;

/// From the top. Those in one layer do not use each other.
const LAYERS: &[&[&str]] = &[
    &["api"],
    &["report"],
    &["setup", "review"],
    &["refresh", "grade"],
    &["kinds"],
    &["sandbox", "proxy", "steps"],
    &["fetch"],
    &["gold", "config"],
    &["git", "services"],
    &["fixtures"],
    &["http"],
    &["scoring", "document"],
    &["drift"],
    &["reads", "table", "jq"],
];
const PLUMBING: [&str; 4] = ["error", "files", "progress", "text"];
/// They are no part of the library's order.
const OUTSIDE: [&str; 4] = ["cli", "fuzzing", "lib", "main"];

/// A source file, without its comments and unit tests.
struct Source {
    path: String,
    module: String,
    code: String,
}

fn library_sources() -> Vec<Source> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut sources = Vec::new();
    for file in walkdir::WalkDir::new(&root) {
        let file = file.unwrap();
        let path = file.path().strip_prefix(&root).unwrap();
        let path = path.display().to_string();
        let module = path.split(['/', '.']).next().unwrap().to_owned();
        if file.file_type().is_dir() || OUTSIDE.contains(&module.as_str()) {
            continue;
        }
        let text = std::fs::read_to_string(file.path()).unwrap();
        let before_tests = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let lines = before_tests.lines();
        let code = lines.filter(|line| !line.trim_start().starts_with("//"));
        let code = code.collect::<Vec<_>>().join("\n");
        sources.push(Source { path, module, code });
    }
    assert!(sources.len() > 100);
    sources
}

fn depth(module: &str) -> usize {
    if PLUMBING.contains(&module) {
        return LAYERS.len();
    }
    let layer = LAYERS.iter().position(|layer| layer.contains(&module));
    layer.unwrap_or_else(|| panic!("{module} is in no layer"))
}

#[test]
fn a_module_uses_only_those_below_it() {
    let uses = Regex::new(r"\bcrate::(\{|\w+)").unwrap();
    for Source { path, module, code } in library_sources() {
        if module == "api" {
            continue;
        }
        for found in uses.captures_iter(&code) {
            let used = &found[1];
            let is_below = depth(used) > depth(&module) || PLUMBING.contains(&used);
            assert!(used == module || is_below, "{path} uses {used}");
        }
    }
}

#[test]
fn the_library_never_prints() {
    let prints = Regex::new(r"\be?print(ln)?!|io::std(out|err)\b").unwrap();
    for Source { path, code, .. } in library_sources() {
        assert!(!prints.is_match(&code), "{path} prints");
    }
}

#[test]
fn a_service_is_named_only_by_those_that_ask_it() {
    let names = Regex::new(r"\b(ena|ensembl|eutils|mygene|ncbi_gene|sra|uniprot)::").unwrap();
    for Source { path, module, code } in library_sources() {
        let may_name = ["services", "kinds", "fetch"].contains(&module.as_str());
        assert!(may_name || !names.is_match(&code), "{path} names a service");
    }
}
