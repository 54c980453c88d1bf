//! The order of modules that `docs/architecture.md` draws.

use regex_lite::Regex;

/// From the top. Those in one layer do not use each other.
const LAYERS: [&[&str]; 14] = [
    &["report"],
    &["setup"],
    &["review"],
    &["fetch", "refresh"],
    &["grade"],
    &["recipes"],
    &["fixtures"],
    &["retrieve"],
    &["gold"],
    &["workspace"],
    &["upstream"],
    &["score"],
    &["drift"],
    &["reads", "table"],
];
const PLUMBING: [&str; 4] = ["error", "files", "progress", "text"];

fn depth(module: &str) -> usize {
    let layer = LAYERS.iter().position(|layer| layer.contains(&module));
    layer
        .or(PLUMBING.contains(&module).then_some(LAYERS.len()))
        .unwrap_or_else(|| panic!("{module} is in no layer"))
}

#[test]
fn a_module_uses_only_those_below_it_and_the_library_never_prints() {
    let (uses, prints) = (
        Regex::new(r"\bcrate::(\{|\w+)").unwrap(),
        Regex::new(r"\be?print(ln)?!|io::std(out|err)\b").unwrap(),
    );
    let (source, mut checked) = (
        std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("src"),
        0,
    );
    for file in walkdir::WalkDir::new(&source)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
    {
        let path = file
            .path()
            .strip_prefix(&source)
            .unwrap()
            .display()
            .to_string();
        let module = path.split(['/', '.']).next().unwrap();
        if ["cli", "fuzzing", "lib", "main"].contains(&module) {
            continue;
        }
        let text = std::fs::read_to_string(file.path()).unwrap();
        assert!(!prints.is_match(&text), "{path} prints");
        for used in uses
            .captures_iter(&text)
            .map(|found| found[1].to_owned())
            .filter(|used| used != module)
        {
            assert!(
                depth(&used) > depth(module) || depth(&used) == LAYERS.len(),
                "{path} uses {used}"
            );
            checked += 1;
        }
    }
    assert!(checked > 100);
}
