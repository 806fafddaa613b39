// Starts clsl's language server for files of Lisp and of Rust.

import { workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

let client: LanguageClient | undefined;

export async function activate(): Promise<void> {
  const command = workspace.getConfiguration("clsl").get("path", "clsl");
  const documentSelector = [
    { scheme: "file", language: "clsl" },
    { scheme: "untitled", language: "clsl" },
    { scheme: "file", language: "rust" },
  ];
  client = new LanguageClient("clsl", "clsl", { command, args: ["lsp"] }, { documentSelector });
  await client.start();
}

export async function deactivate(): Promise<void> {
  await client?.stop();
}
