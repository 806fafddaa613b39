// Gives the grammars to the tokenizer that VS Code uses.

import { deepStrictEqual } from "node:assert";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { loadWASM, OnigScanner, OnigString } from "vscode-oniguruma";
import { INITIAL, type IRawGrammar, parseRawGrammar, Registry } from "vscode-textmate";

const files: Record<string, string> = {
  "source.clsl": "syntaxes/clsl.json",
  "source.clsl.in-rust": "syntaxes/in-rust.json",
};
const rust = JSON.stringify({ scopeName: "source.rust", patterns: [{ match: "\\bfn\\b", name: "keyword.rust" }] });

const registry = new Registry({
  onigLib: loadWASM(readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm"))).then(() => ({
    createOnigScanner: (patterns: string[]) => new OnigScanner(patterns),
    createOnigString: (text: string) => new OnigString(text),
  })),
  loadGrammar: async (scope: string): Promise<IRawGrammar> =>
    parseRawGrammar(scope in files ? readFileSync(files[scope], "utf8") : rust, "grammar.json"),
  getInjections: (scope: string) => (scope === "source.rust" ? ["source.clsl.in-rust"] : []),
});

/** Each coloured piece of `line`, with the first word of its innermost scope. */
async function colours(scope: string, line: string): Promise<string[]> {
  const tokens = (await registry.loadGrammar(scope))?.tokenizeLine(line, INITIAL).tokens ?? [];
  return tokens
    .map((token) => `${line.slice(token.startIndex, token.endIndex)}=${token.scopes.at(-1)?.split(".")[0]}`)
    .filter((token) => !/=(source|meta)$/.test(token));
}

test("a file of Lisp", async () => {
  deepStrictEqual(await colours("source.clsl", "(defun x-1 (&inout a) (when (1+ +n+) :float #xFF -1.5e3)) ; done"), [
    "defun=storage",
    "x-1=entity",
    "&inout=keyword",
    "when=keyword",
    "+n+=variable",
    ":float=constant",
    "#xFF=constant",
    "-1.5e3=constant",
    "; done=comment",
  ]);
});

test("a macro call, and the Rust after it", async () => {
  deepStrictEqual(await colours("source.rust", "define_shader! { pub a (:compute) (fn 1) /* } */ } fn b(1)"), [
    "define_shader!=entity",
    "pub=storage",
    ":compute=constant",
    "1=constant",
    "/*=comment",
    " } =comment",
    "*/=comment",
    "fn=keyword",
  ]);
});
