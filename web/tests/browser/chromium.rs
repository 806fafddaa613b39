//! Drives headless Chromium by its DevTools protocol, over a pair of pipes.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

/// How long anything may take. A software GPU is slow on a busy machine.
pub const PATIENCE: Duration = Duration::from_secs(240);

const FLAGS: &[&str] = &[
    "--headless",
    "--remote-debugging-pipe",
    "--window-size=1200,1000",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
];

pub struct Chromium {
    process: Child,
    profile: PathBuf,
    messages: Receiver<Value>,
    calls: u64,
    /// The tab that calls go to, once there is one.
    session: Option<Value>,
    /// The warnings and errors in the tab's console, which has WebGPU's too.
    pub complaints: Vec<String>,
}

impl Chromium {
    pub fn open(url: &str, flags: &[&str]) -> Chromium {
        static OPENED: AtomicU32 = AtomicU32::new(0);
        let name = format!("chromium-{}-{}", std::process::id(), OPENED.fetch_add(1, Relaxed));
        let profile = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        let mut process = start(flags, &profile);
        let output = BufReader::new(process.stdout.take().unwrap());
        let (sender, messages) = channel();
        std::thread::spawn(move || {
            let mut texts = output.split(0).map_while(Result::ok);
            texts.try_for_each(|text| sender.send(serde_json::from_slice(&text).unwrap()))
        });
        let mut chromium =
            Chromium { process, profile, messages, calls: 0, session: None, complaints: vec![] };
        let tab = chromium.call("Target.createTarget", json!({ "url": "about:blank" }));
        let tab = json!({ "targetId": tab["targetId"], "flatten": true });
        chromium.session = Some(chromium.call("Target.attachToTarget", tab)["sessionId"].take());
        chromium.call("Log.enable", json!({}));
        chromium.call("Runtime.enable", json!({}));
        chromium.call("Page.navigate", json!({ "url": url }));
        chromium
    }

    /// The text of an element, which is empty while the page has none of that id.
    pub fn text(&mut self, id: &str) -> String {
        let text = self.evaluate(&format!("document.getElementById('{id}')?.textContent"));
        text.as_str().unwrap_or_default().to_owned()
    }

    /// A PNG of what the user sees of an element.
    pub fn screenshot(&mut self, id: &str) -> Vec<u8> {
        let place = format!("document.getElementById('{id}').getBoundingClientRect().toJSON()");
        let mut clip = self.evaluate(&place);
        clip["scale"] = 1.into();
        let shot = self.call("Page.captureScreenshot", json!({ "clip": clip }));
        BASE64_STANDARD.decode(shot["data"].as_str().unwrap()).unwrap()
    }

    fn evaluate(&mut self, expression: &str) -> Value {
        let question = json!({ "expression": expression, "returnByValue": true });
        self.call("Runtime.evaluate", question)["result"]["value"].take()
    }

    fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.calls += 1;
        let mut call = json!({ "id": self.calls, "method": method, "params": parameters });
        if let Some(session) = &self.session {
            call["sessionId"] = session.clone();
        }
        let sent = write!(self.process.stdin.as_ref().unwrap(), "{call}\0");
        sent.expect("`chromium` should be installed, and running");
        loop {
            let message = self.messages.recv_timeout(PATIENCE);
            let mut message = message.expect("`chromium` should be installed, and answer");
            if message["id"] == self.calls {
                assert!(message["error"].is_null(), "{method} failed: {message}");
                return message["result"].take();
            }
            let level = &message["params"]["entry"]["level"];
            let is_exception = message["method"] == "Runtime.exceptionThrown";
            if is_exception || level == "warning" || level == "error" {
                self.complaints.push(message["params"].to_string());
            }
        }
    }
}

fn start(flags: &[&str], profile: &Path) -> Child {
    // Chromium reads calls from descriptor 3, and answers on 4.
    let mut command = Command::new("sh");
    command.args(["-c", r#"exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null"#, "sh"]);
    command.args(FLAGS).args(flags).arg(format!("--user-data-dir={}", profile.display()));
    // Its sandbox does not start for root.
    if Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n") {
        command.arg("--no-sandbox");
    }
    // It brings its own driver.
    command.env_remove("VK_DRIVER_FILES").env_remove("VK_ICD_FILENAMES");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
}

impl Drop for Chromium {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
        let _ = std::fs::remove_dir_all(&self.profile);
    }
}
