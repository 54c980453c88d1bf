//! The review page in real Chromium.

use crate::review::renamed_genes;
use crate::support::*;

#[test]
#[ignore = "needs Chromium and Playwright"]
fn the_page_filters_rows_with_no_error_and_no_request() {
    let b = renamed_genes(
        4000,
        "<img src=x onerror=console.error(1)></td></table><script>console.error(2)</script>",
    )
    .with_programs();
    b.run("review --html review.html").exits(3);
    let python = std::env::var("GOLDREF_PYTHON")
        .expect("GOLDREF_PYTHON must name a Python that has Playwright");
    let driver = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/cli/programs/drive_page.py"
    );
    let seen = Outcome::of(
        b.program(&python)
            .args([driver, "review.html", "g123 made-up"]),
    )
    .exits(0)
    .json();
    // G123 and G1230 to G1239.
    assert_eq!(
        seen,
        json!({ "rows": 3000, "filtered": 11, "rows_without_scripts": 3000, "filter_without_scripts": false, "errors": [], "requests": [], "overflows": false })
    );
    assert_has(
        &b.read("review.html"),
        "<code>goldref review t --all</code> gives them all",
    );
}
