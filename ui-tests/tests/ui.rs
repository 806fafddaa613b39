//! Each file of `refused` must give just the errors and warnings in the `.stderr` beside it.
//!
//! `TRYBUILD=overwrite cargo test -p clsl-ui-tests` writes those files anew; read what changed.

use std::fs;
use std::path::Path;

#[test]
fn refusals() -> std::io::Result<()> {
    // `include_library!` looks beside the manifest, and trybuild writes a manifest of its own.
    let project = Path::new(env!("CARGO_TARGET_TMPDIR")).join("../tests/trybuild/clsl-ui-tests");
    fs::create_dir_all(project.join("files"))?;
    for file in fs::read_dir("files")? {
        let path = file?.path();
        fs::copy(&path, project.join(&path))?;
    }
    trybuild::TestCases::new().compile_fail("refused/*.rs");
    Ok(())
}
