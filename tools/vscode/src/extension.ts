// Connects VS Code to `scriptengine lsp`, to `scriptengine dap`, and to the debug adapter inside a running game.
import { readFile } from "node:fs/promises";
import * as path from "node:path";
import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

interface Address {
  port: number;
  token: string;
}

let client: LanguageClient | undefined;

function command(): string {
  return vscode.workspace.getConfiguration("scriptengine").get("path", "scriptengine");
}

async function readAddress(file: string): Promise<Address> {
  const text = await readFile(file, "utf8").catch(() => {
    throw new Error(`Cannot read ${file}. Is the game running, and has it called DebugAdapter::Start in that folder?`);
  });
  return JSON.parse(text) as Address;
}

const configurations: vscode.DebugConfigurationProvider = {
  // Without a launch.json, F5 runs the script that is being edited.
  resolveDebugConfiguration(_folder, configuration) {
    return configuration.request ? configuration : { type: "scriptengine", request: "launch", name: "Run this script", program: "${file}" };
  },

  async resolveDebugConfigurationWithSubstitutedVariables(folder, configuration) {
    if (configuration.request !== "attach") return configuration;
    const file = (configuration.tokenFile as string | undefined) ?? ".scriptengine-debug.json";
    const { port, token } = await readAddress(path.resolve(folder?.uri.fsPath ?? ".", file));
    return { ...configuration, port, token };
  },
};

const adapters: vscode.DebugAdapterDescriptorFactory = {
  createDebugAdapterDescriptor({ configuration, workspaceFolder }) {
    if (configuration.request === "attach") return new vscode.DebugAdapterServer(configuration.port as number, "127.0.0.1");
    return new vscode.DebugAdapterExecutable(command(), ["dap"], { cwd: workspaceFolder?.uri.fsPath });
  },
};

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  context.subscriptions.push(
    vscode.debug.registerDebugConfigurationProvider("scriptengine", configurations),
    vscode.debug.registerDebugAdapterDescriptorFactory("scriptengine", adapters),
  );
  const documentSelector = ["daedalus", "daedalus-list", "sequence"].map((language) => ({ scheme: "file", language }));
  client = new LanguageClient("scriptengine", "ScriptEngine", { command: command(), args: ["lsp"] }, { documentSelector });
  await client.start();
}

export async function deactivate(): Promise<void> {
  await client?.stop();
}
