//! Has headless Chromium compile WGSL. Its compiler, Tint, checks uniformity, which naga does not.

use crate::support::left_out;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

/// Each request carries the verdict on the last source, and is answered with the next.
const PAGE: &str = r#"<!doctype html><script type="module">
const next = async (body) => (await fetch("/next", { method: "POST", body })).text();
try {
  const adapter = await navigator.gpu.requestAdapter();
  const device = await adapter.requestDevice({ requiredFeatures: [...adapter.features] });
  for (let code = await next(""); code; ) {
    const { messages } = await device.createShaderModule({ code }).getCompilationInfo();
    code = await next(messages.map((m) => `${m.lineNum}: ${m.type}: ${m.message}\n`).join(""));
  }
} catch (error) {
  await fetch("/failed", { method: "POST", body: String(error) });
}
</script>"#;

const FLAGS: &[&str] = &[
    "--headless",
    "--enable-unsafe-webgpu",
    "--use-webgpu-adapter=swiftshader",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
];

/// How long Chromium may be silent. It is slow to start on a busy machine.
const PATIENCE: Duration = Duration::from_secs(180);

struct Browser(Child);

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// What Chromium says of each of `sources`, which is nothing if it finds no fault. `None` if it is
/// not installed.
pub fn compile(sources: &[&str]) -> Option<Vec<String>> {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let profile =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("chromium-{}", address.port()));
    let Some(browser) = start(&format!("http://{address}/"), &profile) else {
        left_out("the checks by `chromium`, which is not installed");
        return None;
    };
    let (sender, requests) = mpsc::channel();
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            // A browser may open a connection that it never uses.
            let sender = sender.clone();
            std::thread::spawn(move || read_request(stream).map(|request| sender.send(request)));
        }
    });
    let mut verdicts = Vec::new();
    while verdicts.len() <= sources.len() {
        let (path, body, mut stream) = requests.recv_timeout(PATIENCE).expect("Chromium is silent");
        let reply = match &*path {
            "/failed" => panic!("Chromium has no WebGPU: {body}"),
            "/next" => {
                verdicts.push(body);
                sources.get(verdicts.len() - 1).copied().unwrap_or_default()
            }
            _ => PAGE,
        };
        let head = "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nConnection: close";
        let _ = write!(stream, "{head}\r\nContent-Length: {}\r\n\r\n{reply}", reply.len());
    }
    drop(browser);
    let _ = std::fs::remove_dir_all(profile);
    Some(verdicts.split_off(1))
}

fn start(url: &str, profile: &Path) -> Option<Browser> {
    let mut command = Command::new("chromium");
    command.args(FLAGS).arg(format!("--user-data-dir={}", profile.display()));
    // Chromium's sandbox does not start for root.
    if Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n") {
        command.arg("--no-sandbox");
    }
    // It brings its own driver.
    command.env_remove("VK_DRIVER_FILES").env_remove("VK_ICD_FILENAMES");
    command.arg(url).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok().map(Browser)
}

/// A request's path and body, and the stream to answer on.
fn read_request(stream: TcpStream) -> Option<(String, String, TcpStream)> {
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map_while(Result::ok);
    let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
    let path = head.first()?.split(' ').nth(1)?.to_owned();
    let length = head.iter().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok());
    let mut body = String::new();
    reader.by_ref().take(length.unwrap_or(0)).read_to_string(&mut body).ok()?;
    Some((path, body, reader.into_inner()))
}
