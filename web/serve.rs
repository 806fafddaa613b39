//! Builds the page, and serves it to this machine alone.
//!
//! `cargo run --manifest-path web/Cargo.toml -- [PORT]` prints its address. Port 0 is any that is free.

use anyhow::{Context, Result, anyhow, bail, ensure};
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::process::Command;
use tiny_http::{Header, Request, Response, Server};

const TARGET: &str = "wasm32-unknown-unknown";
const USAGE: &str = "usage: serve [PORT]";

fn main() -> Result<()> {
    let port: u16 = match &Vec::from_iter(std::env::args_os().skip(1))[..] {
        [] => 8080,
        [port] => port.to_string_lossy().parse().context(USAGE)?,
        _ => bail!(USAGE),
    };
    let server = Server::http((Ipv4Addr::LOCALHOST, port))
        .map_err(|error| anyhow!("cannot listen on port {port}: {error}\n{USAGE}"))?;
    let site = Site::around(&compile()?)?;
    println!("http://{}/", server.server_addr());
    server.incoming_requests().for_each(|request| site.answer(request));
    Ok(())
}

/// Compiles the page in this program's own profile, and gives the module's path.
fn compile() -> Result<PathBuf> {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let built = package.join("target/page");
    let (profile, folder) =
        if cfg!(debug_assertions) { ("dev", "debug") } else { ("release", "release") };
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(package).args(["build", "--lib", "--target", TARGET, "--profile", profile]);
    let status = cargo.arg("--target-dir").arg(&built).status().context("cannot run cargo")?;
    ensure!(status.success(), "the page did not build. It needs `rustup target add {TARGET}`");
    Ok(built.join(TARGET).join(folder).join("page.wasm"))
}

struct Site {
    script: String,
    module: Vec<u8>,
}

impl Site {
    /// Has wasm-bindgen write the script that joins a module to the browser.
    fn around(module: &Path) -> Result<Site> {
        let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
        bindgen.input_path(module).web(true)?.omit_default_module_path(false);
        let mut output = bindgen.generate_output()?;
        Ok(Site { script: output.js().to_owned(), module: output.wasm_mut().emit_wasm() })
    }

    fn answer(&self, request: Request) {
        let (status, kind, body): (u16, _, &[u8]) = match request.url() {
            "/" => (200, "text/html", include_bytes!("page/index.html")),
            "/page.js" => (200, "text/javascript", self.script.as_bytes()),
            "/page_bg.wasm" => (200, "application/wasm", &self.module),
            _ => (404, "text/plain", b"There is no such file.\n"),
        };
        let kind = Header::from_bytes("Content-Type", kind).expect("the header should be ASCII");
        let response = Response::from_data(body).with_status_code(status).with_header(kind);
        // A browser that has gone away needs no answer.
        let _ = request.respond(response);
    }
}
