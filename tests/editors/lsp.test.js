// The language server, driven by vscode-languageserver-protocol and by Neovim.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";
import { Client } from "./lsp_client.js";
import { folderWith, framed, runner, unframed } from "./support.js";

const api = `class Entity: size 8
object Entity: Entity
field Entity.health: int at 0
method Entity.Hurt: void(Entity&, int)
Player: Entity*()
Print: builtin Print
describe "Entity.Hurt": "Takes health away.", points
`;

const game = {
  "scriptengine.json": '{"api": "game.api", "programs": ["Game.src"], "encoding": "windows-1252"}',
  "game.api": api,
  "Game.src": "old\\RULES.D\nmain.d\n",
  "old/rules.d": Buffer.from(
    `class Npc { var int hp; var string name; };
/// The most that anyone has.
const int MAX_HP = 20 * 5; const string Gruss = "Grüße"; var Npc other;
func int Heal(var Npc who, var int amount) {
  WHO.HP = max_hp + amount;
  return who.hp;
};
instance Hero(Npc) { hp = HEAL(self, 1); };
`, "latin1"),
  "main.d": `edition 2;
enum Mood { Calm, Angry }
class Animal { private var secret = 1; func string Call() { return "?"; } }
class Dog(Animal) { override func string Call() { return "Woof"; } }
func void main() {
  var list<Dog> dogs = [new Dog];
  if true { var hidden = 1; }
  for dog in dogs {
    var hp = Heal(Hero, 2);
    Print($"😀 {hp}", dog.Call(), Mood.Calm);
    Player().Hurt(hp);
  }
}
`,
};

async function open(context, files, ...names) {
  const client = await Client.start(folderWith(context, files));
  context.after(async () => assert.equal(await client.stop(), 0));
  for (const name of names) await client.set(name, String(files[name]));
  return client;
}

const labels = (list) => list.items.map((item) => item.label);
const hover = async (client, name, place) => (await client.ask("hover", name, place)).contents.value;

test("diagnostics follow unsaved text, in other files too, and have quick fixes", async (context) => {
  const client = await open(context, game, "main.d");
  assert.deepEqual(await client.problems("main.d"), []);
  await client.set("main.d", game["main.d"].replace("dog.Call(), Mood", "dog.Call(), Mod"));
  assert.deepEqual(await client.problems("main.d"), ["Mod: unknown name 'Mod'; did you mean 'Mood'?"]);
  const { range } = client.diagnostics.get("main.d")[0];
  await client.apply((await client.ask("codeAction", "main.d", undefined, { range, context: { diagnostics: [] } }))[0].edit);
  assert.deepEqual(await client.problems("main.d"), []);

  const rules = client.textOf("old/rules.d");
  await client.set("old/rules.d", rules.replace(", var int amount", "").replace(" + amount", "").replace(", 1", ""));
  assert.match((await client.problems("main.d"))[0], /^Heal: expected 1 argument/);
  await client.set("old/rules.d", rules);
  assert.deepEqual(await client.problems("main.d"), []);

  const change = { range: { start: client.place("main.d", "Hurt(|hp"), end: client.place("main.d", "Hurt(hp|") }, text: '"a"' };
  await client.connection.sendNotification("textDocument/didChange", { textDocument: { uri: client.uri("main.d"), version: 99 }, contentChanges: [change] });
  assert.match((await client.problems("main.d"))[0], /argument 1 of 'Hurt' \(points\)/);
});

test("hover shows types, values and help", async (context) => {
  const client = await open(context, game, "main.d");
  assert.match(await hover(client, "old/rules.d", "max_|hp"), /const int MAX_HP = 100\n```\n\nThe most that anyone has\./);
  assert.match(await hover(client, "old/rules.d", "Gru|ss"), /"Grüße"/);
  assert.match(await hover(client, "main.d", "Hea|l("), /func int Heal\(var Npc who, var int amount\)/);
  assert.match(await hover(client, "main.d", "{h|p}"), /var int hp/);
  assert.match(await hover(client, "main.d", "Hu|rt"), /void Entity.Hurt\(int points\)[^]*Takes health away/);
  assert.match(await hover(client, "main.d", "Mood.Ca|lm"), /Mood.Calm = 0/);
  assert.equal(await client.ask("hover", "main.d", "|edition"), null);
});

test("definition, references and rename go by meaning", async (context) => {
  const client = await open(context, game, "main.d");
  const references = async (name, place) => client.where(await client.ask("references", name, place, { context: { includeDeclaration: true } }));
  const rename = (name, place, newName) => client.ask("rename", name, place, { newName });
  assert.deepEqual(client.where(await client.ask("definition", "main.d", "He|al(")), ["old/rules.d:4"]);
  assert.deepEqual(await references("old/rules.d", "int h|p"), ["old/rules.d:1", "old/rules.d:5", "old/rules.d:6", "old/rules.d:8"]);
  assert.deepEqual(await references("main.d", "dog.Ca|ll"), ["main.d:3", "main.d:4", "main.d:10"]);
  await assert.rejects(rename("main.d", "He|al(", "max_hp"), /clash/);
  await assert.rejects(rename("old/rules.d", "amo|unt", "MAX_HP"), /clash/);
  await assert.rejects(rename("main.d", "He|al(", "RETURN"), /keyword/);
  await assert.rejects(rename("main.d", "He|al(", "two words"), /no name/);
  await assert.rejects(rename("main.d", "He|al(", "player"), /host/);
  await assert.rejects(rename("main.d", "Hu|rt", "Harm"), /host/);
  await client.apply(await rename("main.d", "He|al(", "Mend"));
  await client.apply(await rename("main.d", "var h|p", "health"));
  assert.match(client.textOf("old/rules.d"), /func int Mend\([^]*hp = Mend\(/);
  assert.match(client.textOf("main.d"), /var health = Mend[^]*😀 \{health\}/);
  assert.deepEqual(await client.problems("main.d"), []);
  await client.set("main.d", client.textOf("main.d").replace("Player()", "Player("));
  await assert.rejects(rename("old/rules.d", "int Me|nd", "Cure"), /an error hides/);
});

test("rename refuses a file that does not decode", async (context) => {
  const client = await open(context, { ...game, "scriptengine.json": '{"api": "game.api"}' }, "main.d");
  assert.deepEqual(await client.problems("main.d"), []);
  await assert.rejects(client.ask("rename", "main.d", "He|al(", { newName: "Mend" }), /does not decode/);
});

test("completion and signature help work on a line that does not parse", async (context) => {
  const client = await open(context, game, "main.d");
  const typing = async (method, name, old, marked) => {
    await client.set(name, game[name].toString("latin1").replace(old, marked.replace("|", "")));
    return client.ask(method, name, marked);
  };
  const inMain = async (marked) => labels(await typing("completion", "main.d", "Player().Hurt(hp);", marked));
  assert.deepEqual(await inMain("Player().|"), ["health", "Hurt"]);
  assert.deepEqual(await inMain("if (1 + dogs[0].|"), ["Call"]);
  assert.deepEqual(await inMain("switch 1 { case Mood.|"), ["Calm", "Angry"]);
  assert.ok((await inMain('Print($"{dogs[hp].Call().|')).includes("Upper"));
  const names = await inMain("hp += |");
  assert.deepEqual(["dog", "dogs", "hp", "MAX_HP", "Player", "Sqrt", "hidden"].map((name) => names.includes(name)), [true, true, true, true, true, true, false]);
  assert.deepEqual(await inMain("// dog.|"), []);
  const help = await typing("signatureHelp", "main.d", "Player().Hurt(hp);", "Heal(Player().health, |");
  assert.deepEqual([help.activeParameter, help.signatures[0].parameters[1].label], [1, "var int amount"]);
  assert.match((await typing("signatureHelp", "main.d", "Player().Hurt(hp);", "Player().Hurt(|")).signatures[0].label, /int points/);
  assert.deepEqual(labels(await typing("completion", "old/rules.d", "return who.hp;", "if OTHER.|")), ["hp", "name"]);
  assert.ok(labels(await typing("completion", "old/rules.d", "return who.hp;", "return am|")).includes("amount"));
});

test("symbols and semantic tokens", async (context) => {
  const client = await open(context, game, "main.d");
  const names = (symbols) => symbols.map((symbol) => symbol.name).join(" ");
  assert.equal(names(await client.ask("documentSymbol", "main.d")), "Mood Calm Angry Animal secret Call Dog Call main");
  assert.equal(names(await client.connection.sendRequest("workspace/symbol", { query: "hp" })), "hp MAX_HP");
  const { data } = await client.ask("semanticTokens/full", "main.d");
  const { tokenTypes } = client.server.capabilities.semanticTokensProvider.legend;
  assert.deepEqual([...data.slice(0, 3), tokenTypes[data[3]], ...data.slice(5, 8), tokenTypes[data[8]]], [1, 5, 4, "enum", 0, 7, 4, "enumMember"]);
});

test("sequence scripts, alone and in a folder", async (context) => {
  const script = "# How much there is.\nGrand Total {0}\nStep(2) other()\n<Step(Size [int])>\nSet_p(Grand Total, Size)\n";
  const client = await open(context, { "scriptengine.json": '{"programs": ["scenes"]}', "scenes/a.seq": script, "scenes/other.seq": "Prnt(1)" }, "scenes/a.seq");
  assert.deepEqual(await client.problems("scenes/a.seq"), []);
  assert.deepEqual(await client.problems("scenes/other.seq"), ["Prnt: unknown function 'Prnt'; did you mean 'Print'?"]);
  assert.match(await hover(client, "scenes/a.seq", "(Grand| Total"), /Grand Total \{0\}[^]*How much there is/);
  assert.deepEqual(client.where(await client.ask("definition", "scenes/a.seq", "oth|er")), ["scenes/other.seq:1"]);
  assert.equal((await client.ask("signatureHelp", "scenes/a.seq", "Step(|2")).signatures[0].label, "<Step(Size [int])>");
  assert.ok(labels(await client.ask("completion", "scenes/a.seq", "Total, |")).includes("Size"));
  await assert.rejects(client.ask("rename", "scenes/a.seq", "(Grand| Total", { newName: "Step" }), /clash/);
  await client.apply(await client.ask("rename", "scenes/a.seq", "(Grand| Total", { newName: "Sum" }));
  assert.equal(client.textOf("scenes/a.seq"), script.replaceAll("Grand Total", "Sum"));
});

test("without a project, a file belongs to the outermost list that reaches it", async (context) => {
  const files = { "All.src": "base.d\npart/Part.src", "base.d": "const int A = 1;", "part/Part.src": "*.d", "part/b.d": "const int B = A;", "lone.d": "const int C = A;" };
  const client = await open(context, files, "part/b.d", "lone.d");
  assert.deepEqual(await client.problems("part/b.d"), []);
  assert.match((await client.problems("lone.d"))[0], /^A: unknown name/);
  await client.set("lone.d", "\uFEFFconst int C = A;");
  assert.match((await client.problems("lone.d"))[0], /^A: unknown name/);
  fs.rmSync(path.join(client.folder, "base.d"));
  await client.set("part/b.d", "const int B = A; ");
  assert.match((await client.problems("All.src"))[0], /cannot read/);
  assert.equal(await client.ask("hover", "base.d", { line: 5, character: 5 }), null);
});

test("a wrong message gets an error, a burst is checked once, and the server goes on", (context) => {
  const textDocument = { uri: `file://${folderWith(context, {})}/a.d`, text: "" };
  const message = (id, method, params) => framed(JSON.stringify({ jsonrpc: "2.0", id, method, params }));
  const edits = Array.from({ length: 50 }, (_, n) => message(undefined, "textDocument/didChange", { textDocument, contentChanges: [{ text: `var ${n}` }] }));
  const input = [
    message(1, "shutdown"), message(2, "initialize", {}), framed("{oops"), framed("[".repeat(100000)), "junk\r\n\r\n", framed("[]"),
    message(3, "no/such"), message(4, "textDocument/hover", { textDocument: 5 }), framed("x".repeat(2 ** 26 + 1)),
    message(undefined, "textDocument/didOpen", { textDocument }) + edits.join("") + message(5, "workspace/symbol", { query: "" }),
    "Content-Length: 10\r\n\r\n{",
  ].join("");
  const server = spawnSync(runner, ["lsp"], { input });
  const answers = unframed(server.stdout);
  assert.deepEqual(answers.filter((one) => !one.method).map((one) => [one.id, one.error?.code]), [
    [1, -32002], [2, undefined], [null, -32700], [null, -32700], [null, -32700], [null, -32600], [3, -32601], [4, -32602], [null, -32700], [5, undefined]]);
  assert.ok(answers.filter((one) => one.method).length < 5);
  assert.equal(server.status, 1);
});

test("check with no file checks the project", (context) => {
  const folder = folderWith(context, game);
  const check = () => spawnSync(runner, ["check"], { cwd: path.join(folder, "old"), encoding: "utf8" });
  assert.deepEqual([check().stderr, check().status], ["", 0]);
  fs.appendFileSync(path.join(folder, "old/rules.d"), Buffer.from("const int X = Größe;", "latin1"));
  assert.match(check().stderr, /rules\.d:9:15: error: unknown name 'Größe'/);
  fs.writeFileSync(path.join(folder, "scriptengine.json"), '{"encoding": "none"}');
  assert.deepEqual([/does not know the encoding/.test(check().stderr), check().status], [true, 1]);
});

test("Neovim, with the lines of the manual", (context) => {
  const manual = fs.readFileSync(path.join(import.meta.dirname, "../../docs/editors.md"), "utf8");
  const folder = folderWith(context, { ...game, "main.d": game["main.d"].replace("Heal", "Heel"), "init.lua": manual.match(/```lua\n([^]*?)```/)[1] });
  const neovim = spawnSync("nvim", ["--headless", "-n", "-i", "NONE", "-u", "init.lua", "main.d", "-S", path.join(import.meta.dirname, "neovim.lua")], {
    cwd: folder, encoding: "utf8", timeout: 60000, env: { ...process.env, PATH: `${path.dirname(runner)}:${process.env.PATH}`, XDG_STATE_HOME: folder },
  });
  assert.equal(neovim.stdout, "unknown name 'Heel'; did you mean 'Heal'?\nrules.d:4\n", neovim.stderr);
});
