// A client of the language server, on the protocol's own library.
import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import protocol from "vscode-languageserver-protocol/node.js";
import { runner } from "./support.js";

export class Client {
  diagnostics = new Map();
  published = 0;
  texts = new Map();
  version = 0;
  onDiagnostics = () => {};

  static async start(folder) {
    const client = new Client();
    client.folder = folder;
    client.process = spawn(runner, ["lsp"], { stdio: ["pipe", "pipe", "inherit"] });
    client.exit = new Promise((resolve) => client.process.on("exit", resolve));
    client.connection = protocol.createProtocolConnection(client.process.stdout, client.process.stdin);
    client.exit.then(() => client.connection.dispose());
    client.connection.onNotification(protocol.PublishDiagnosticsNotification.type, (news) => {
      client.diagnostics.set(client.nameOf(news.uri), news.diagnostics);
      ++client.published;
      client.onDiagnostics(news);
    });
    client.connection.listen();
    const rootUri = pathToFileURL(folder).href;
    client.server = await client.connection.sendRequest(protocol.InitializeRequest.type, { processId: null, rootUri, capabilities: {} });
    await client.connection.sendNotification(protocol.InitializedNotification.type, {});
    return client;
  }

  // Gives the exit status.
  async stop() {
    await this.connection.sendRequest(protocol.ShutdownRequest.type);
    await this.connection.sendNotification(protocol.ExitNotification.type);
    return this.exit;
  }

  uri = (name) => pathToFileURL(path.resolve(this.folder, name)).href;
  nameOf = (uri) => path.relative(this.folder, fileURLToPath(uri));
  textOf = (name) => this.texts.get(name) ?? fs.readFileSync(path.resolve(this.folder, name), "latin1");

  // Opens the file, or replaces its text.
  set(name, text = this.textOf(name)) {
    const textDocument = { uri: this.uri(name), version: ++this.version };
    const isOpen = this.texts.has(name);
    this.texts.set(name, text);
    if (isOpen) return this.connection.sendNotification("textDocument/didChange", { textDocument, contentChanges: [{ text }] });
    return this.connection.sendNotification("textDocument/didOpen", { textDocument: { ...textDocument, languageId: "daedalus", text } });
  }

  // The place of the `|` in a piece of the file's text.
  place(name, marked) {
    const start = this.textOf(name).indexOf(marked.replace("|", ""));
    if (start < 0) throw new Error(`${name} has no ${marked}`);
    const lines = this.textOf(name).slice(0, start + marked.indexOf("|")).split("\n");
    return { line: lines.length - 1, character: lines.at(-1).length };
  }

  ask(method, name, place, more = {}) {
    const position = typeof place === "string" ? this.place(name, place) : place;
    return this.connection.sendRequest(`textDocument/${method}`, { textDocument: { uri: this.uri(name) }, position, ...more });
  }

  // The server publishes before it answers a request.
  async problems(name) {
    await this.connection.sendRequest("workspace/symbol", { query: "?" });
    return (this.diagnostics.get(name) ?? []).map(({ range, message }) => `${this.covered(name, range)}: ${message}`);
  }

  covered = (name, { start, end }) => this.textOf(name).split("\n")[start.line].slice(start.character, end.character);
  where = (locations) => locations.map(({ uri, range }) => `${this.nameOf(uri)}:${range.start.line + 1}`);

  async apply(edit) {
    for (const [uri, changes] of Object.entries(edit.changes)) {
      const lines = this.textOf(this.nameOf(uri)).split("\n");
      for (const { range: { start, end }, newText } of changes.toReversed())
        lines[start.line] = lines[start.line].slice(0, start.character) + newText + lines[start.line].slice(end.character);
      await this.set(this.nameOf(uri), lines.join("\n"));
    }
  }
}
