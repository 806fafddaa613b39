//! The least of an editor.

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};
use std::io::BufReader;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

pub struct Client {
    server: Child,
    messages: Receiver<Message>,
    /// The diagnostics that have come, and have not been asked for.
    published: Vec<Value>,
    count: i32,
}

pub fn uri(path: &Path) -> String {
    let path = path.to_str().unwrap().replace('\\', "/").replace(' ', "%20").replace('é', "%C3%A9");
    format!("file:///{}", path.trim_start_matches('/'))
}

impl Client {
    pub fn start() -> Client {
        let mut command = Command::new(env!("CARGO_BIN_EXE_clsl"));
        let mut server =
            command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, (sender, messages)) =
            (BufReader::new(server.stdout.take().unwrap()), channel());
        std::thread::spawn(move || {
            std::iter::from_fn(|| Message::read(&mut output).ok()?)
                .try_for_each(|it| sender.send(it).ok())
        });
        let mut client = Client { server, messages, published: Vec::new(), count: 0 };
        let abilities = json!({ "textDocument": { "hover": { "contentFormat": ["markdown"] } } });
        client.ask("initialize", json!({ "capabilities": abilities })).unwrap();
        client.tell("initialized", json!({}));
        client
    }

    fn send(&mut self, message: Message) {
        message.write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    pub fn tell(&mut self, method: &str, params: Value) {
        self.send(Notification::new(method.into(), params).into());
    }

    /// The next message, unless it is diagnostics.
    fn receive(&mut self) -> Option<Message> {
        match self.messages.recv_timeout(Duration::from_secs(60)).expect("the server answers") {
            Message::Notification(notification) => self.published.push(notification.params),
            other => return Some(other),
        }
        None
    }

    /// The answer, or the code of the refusal.
    pub fn ask(&mut self, method: &str, params: Value) -> Result<Value, i32> {
        self.count += 1;
        self.send(Request::new(self.count.into(), method.into(), params).into());
        loop {
            if let Some(Message::Response(response)) = self.receive() {
                return response.response_result.map_err(|error| error.code);
            }
        }
    }

    /// Gives the document this text, and gives its first diagnostics.
    pub fn edit(&mut self, uri: &str, text: &str) -> Vec<Value> {
        self.count += 1;
        let (version, document) = (self.count, json!({ "uri": uri, "version": self.count }));
        self.published.clear();
        self.tell(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": [{ "text": text }] }),
        );
        self.diagnostics(|it| it["uri"] == uri && it["version"] == version)
    }

    /// Waits for the next diagnostics that pass `test`.
    pub fn diagnostics(&mut self, test: impl Fn(&Value) -> bool) -> Vec<Value> {
        loop {
            if let Some(index) = self.published.iter().position(&test) {
                return self.published.remove(index)["diagnostics"].as_array().unwrap().clone();
            }
            self.receive();
        }
    }

    /// Gives whether the server then left as it should.
    pub fn stop(mut self) -> bool {
        self.ask("shutdown", Value::Null).unwrap();
        self.tell("exit", Value::Null);
        self.server.wait().unwrap().success()
    }
}
