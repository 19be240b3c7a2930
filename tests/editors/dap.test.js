// The debug adapter, launched and attached, driven by @vscode/debugadapter-testsupport. Also the reports of `run`.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import test from "node:test";
import support from "@vscode/debugadapter-testsupport";
import { build, folderWith, framed, runner, unframed } from "./support.js";

const program = `edition 2;
func int Share(int n, list<int> all) {
  // The next line fails for 0.
  return all[1] / n;
}
task void main() {
  var all = [10, 20, 30];
  Print(Share(2, all));
  Wait(1);
  var spins = true;
  while spins {}
  Print(Share(0, all));
}
`;

function newClient() {
  const client = new support.DebugClient(runner, "dap", "scriptengine");
  client.defaultTimeout = 30000;
  return client;
}

// Sends the request, and gives the stop that follows.
async function stopAfter(client, request) {
  const [{ body }] = await Promise.all([client.waitForEvent("stopped"), request]);
  const frames = (await client.stackTraceRequest({ threadId: body.threadId })).body.stackFrames;
  const locals = (await client.scopesRequest({ frameId: frames[0].id })).body.scopes[0].variablesReference;
  return { ...body, frames, locals, place: `${body.reason} ${frames.map((frame) => `${frame.name}:${frame.line}`).join(" ")}` };
}

const variables = async (client, variablesReference, more) => (await client.variablesRequest({ variablesReference, ...more })).body.variables;

for (const backend of ["jit", "interpreter"]) {
  test(`launch [${backend}]`, async (context) => {
    const file = path.join(folderWith(context, { "a.d": program }), "a.d");
    const client = newClient();
    let output = "";
    client.on("output", (event) => (output += `${event.body.category}: ${event.body.output}`));
    await client.start();
    context.after(() => client.stop());
    await client.initializeRequest();
    await Promise.all([client.waitForEvent("initialized"), client.launchRequest({ program: file, backend, stopOnEntry: true })]);
    const set = await client.setBreakpointsRequest({ source: { path: file }, breakpoints: [{ line: 3, condition: "n > 0" }, { line: 9, logMessage: "{all.Length} left" }] });
    assert.deepEqual(set.body.breakpoints.map((one) => [one.verified, one.line]), [[true, 4], [true, 9]]);
    assert.equal((await stopAfter(client, client.configurationDoneRequest())).place, "entry main:7");

    let stop = await stopAfter(client, client.continueRequest({ threadId: 2 }));
    const { threadId } = stop;
    assert.deepEqual([stop.place, stop.frames[0].source.path], ["breakpoint Share:4 main:8", file]);
    assert.deepEqual((await client.threadsRequest()).body.threads.map((thread) => thread.name), ["main thread", "main (task 1)"]);
    const [n, all] = await variables(client, stop.locals);
    assert.deepEqual([n.value, all.type, all.indexedVariables], ["2", "list<int>", 3]);
    assert.deepEqual((await variables(client, all.variablesReference, { filter: "indexed", start: 2, count: 1 })).map((one) => one.value), ["30"]);
    await client.setVariableRequest({ variablesReference: stop.locals, name: "n", value: "5" });
    assert.equal((await client.evaluateRequest({ expression: "all[0] + n", frameId: stop.frames[0].id })).body.result, "15");
    await assert.rejects(client.evaluateRequest({ expression: "nobody", frameId: stop.frames[0].id }), /no variable/);
    assert.equal((await stopAfter(client, client.stepOutRequest({ threadId }))).place, "step main:9");
    assert.equal((await stopAfter(client, client.nextRequest({ threadId }))).place, "step main:10");
    assert.equal((await stopAfter(client, client.stepInRequest({ threadId }))).place, "step main:11");

    await client.continueRequest({ threadId });
    stop = await stopAfter(client, client.pauseRequest({ threadId }));
    assert.equal(stop.place, "pause main:11");
    await client.setVariableRequest({ variablesReference: stop.locals, name: "spins", value: "false" });
    stop = await stopAfter(client, client.continueRequest({ threadId }));
    assert.deepEqual([stop.place, stop.text], ["exception Share:4 main:12", "division by zero"]);
    const [exited] = await Promise.all([client.waitForEvent("exited"), client.waitForEvent("terminated"), client.continueRequest({ threadId })]);
    assert.equal(exited.body.exitCode, 1);
    assert.match(output, /^stdout: 4\nconsole: 3 left\nstderr: .*division by zero/);
  });

  test(`attach [${backend}]`, async (context) => {
    const folder = folderWith(context, { "game.d": "edition 2;\nvar runs = true;\nfunc bool Frame() {\n  return runs;\n}\n" });
    const [script, tokenFile] = [path.join(folder, "game.d"), path.join(folder, "token.json")];
    const game = spawn(path.join(build, "tests/editors/game"), [script, tokenFile, backend], { stdio: ["ignore", "pipe", "inherit"] });
    context.after(() => game.kill());
    await once(game.stdout, "data");
    const { port, token } = JSON.parse(fs.readFileSync(tokenFile));
    assert.equal(fs.statSync(tokenFile).mode & 0o777, 0o600);
    const isDropped = (bytes) => once(net.connect(port, "127.0.0.1").on("error", () => {}).end(bytes).resume(), "close");
    const stranger = net.connect(port, "127.0.0.1").resume();
    stranger.write("POST / HTTP/1.1\r\n");
    await once(stranger, "close");

    const attach = async () => {
      const client = newClient();
      await client.start(port);
      await client.initializeRequest();
      await assert.rejects(client.attachRequest({}), /token/);
      await assert.rejects(client.attachRequest({ token: "0".repeat(32) }), /token/);
      await assert.rejects(client.threadsRequest(), /'attach' must come/);
      await client.attachRequest({ token });
      const stop = await stopAfter(client, client.setBreakpointsRequest({ source: { path: script }, breakpoints: [{ line: 4 }] }));
      assert.equal(stop.place, "breakpoint Frame:4");
      return [client, stop];
    };
    const [first] = await attach();
    await isDropped("");
    assert.equal((await first.threadsRequest()).body.threads.length, 1);
    first._socket.destroy();
    await once(game.stdout, "data");

    const [client, stop] = await attach();
    const globals = (await client.scopesRequest({ frameId: stop.frames[0].id })).body.scopes[1].variablesReference;
    await client.setVariableRequest({ variablesReference: globals, name: "runs", value: "false" });
    const [[status]] = await Promise.all([once(game, "exit"), client.stop()]);
    assert.deepEqual([status, fs.existsSync(tokenFile)], [0, false]);
  });

  test(`run writes a profile and coverage, also after a failure [${backend}]`, (context) => {
    const cwd = folderWith(context, { "a.d": program.replace("= true", "= false"), "a.src": "a.d" });
    const run = (...words) => spawnSync(runner, ["run", "--backend", backend, ...words], { cwd, encoding: "utf8" });
    const failed = run("--profile", "p.json", "--coverage", "c.info", "a.src");
    assert.deepEqual([failed.status, /\s2\s+[\d.]+\s+[\d.]+ {2}Share \(a\.d:2\)/.test(failed.stderr)], [1, true]);
    const { shared, profiles } = JSON.parse(fs.readFileSync(path.join(cwd, "p.json")));
    assert.deepEqual(profiles[0].samples.map((stack) => stack.map((frame) => shared.frames[frame].name).join(" ")), ["main", "main Share", "main Print"]);
    assert.match(spawnSync("genhtml", ["c.info", "-o", "html"], { cwd, encoding: "utf8" }).stdout, /100.0% \(7 of 7 lines\)/);
    for (const flag of ["--profile", "--coverage"]) assert.deepEqual([run(flag, "./a.d", "a.src").status, run(flag, "a.src", "a.src").status], [2, 2]);
    assert.match(fs.readFileSync(path.join(cwd, "a.d"), "utf8"), /^edition 2/);
  });
}

test("a wrong request gets an error, and the adapter ends with its client", (context) => {
  const folder = folderWith(context, { "wrong.seq": "Prnt(1)", "endless.seq": "<Top> Jump_p(Top)" });
  const request = (seq, command, rest) => framed(JSON.stringify({ seq, type: "request", command, arguments: rest }));
  const input = [
    framed("{"), framed("7"), framed(" ".repeat(2 ** 20 + 1)), request(1, "initialize"), request(2, "threads"),
    request(3, "launch", { program: `${folder}/wrong.seq` }), request(4, "launch", { program: `${folder}/endless.seq` }),
    request(5, "variables", { variablesReference: -7 }), request(6, "setBreakpoints", { source: 1 }), request(7, "dance"), request(8, "configurationDone"),
  ].join("");
  const adapter = spawnSync(runner, ["dap"], { input, timeout: 30000 });
  const responses = unframed(adapter.stdout).filter((message) => message.type === "response");
  assert.deepEqual(responses.map((one) => (one.success ? one.request_seq : "-")).join(""), "---1--4---8");
  assert.equal(adapter.status, 0);
});
