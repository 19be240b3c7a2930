// Usage: node bench/editor.mjs FOLDER FILE FUNCTION
// Times the language server on the project in FOLDER, by editing FILE, which must call FUNCTION. Then it renames that.
// tools/test_editors.sh installs what it needs.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { Client } from "../tests/editors/lsp_client.js";
import { runner } from "../tests/editors/support.js";

const [folder, file, name] = process.argv.slice(2);

async function medianOf(count, work) {
  const times = [];
  for (let round = 0; round < count; ++round) {
    const start = performance.now();
    await work(round);
    times.push(performance.now() - start);
  }
  return times.sort((left, right) => left - right)[count >> 1];
}

const check = await medianOf(11, () => spawnSync(runner, ["check"], { cwd: folder }));
const report = (what, time) => console.log(`${what}: ${time.toFixed(1)} ms, ${(time / check).toFixed(3)} of a check`);
report("check", check);

const client = await Client.start(fs.realpathSync(folder));
const text = client.textOf(file);
const edit = (next) => new Promise((resolve) => {
  client.onDiagnostics = (news) => news.version === client.version && resolve();
  client.set(file, next);
});
const megabytes = () => (fs.readFileSync(`/proc/${client.process.pid}/status`, "utf8").match(/VmRSS:\s*(\d+)/)[1] / 1024).toFixed(0);
report("diagnostics", await medianOf(21, (round) => edit(`${text}// ${round}`)));
const call = `${name.slice(0, 2)}|${name.slice(2)}`;
report("hover", await medianOf(21, () => client.ask("hover", file, call)));
report("completion of two letters", await medianOf(21, () => client.ask("completion", file, call)));
report("completion of none", await medianOf(21, () => client.ask("completion", file, `|${name}`)));
await edit(text.replace(name, `self.\n${name}`));
report("completion of a member", await medianOf(21, () => client.ask("completion", file, `self.|\n${name}`)));

const before = megabytes();
await medianOf(1000, (round) => edit(`${text}// ${round}`));
console.log(`memory: ${before} MiB, and ${megabytes()} after 1,000 edits`);

const renaming = await client.ask("rename", file, call, { newName: `${name}_Renamed` });
await client.apply(renaming);
await client.problems(file);
const errors = [...client.diagnostics.values()].flat().filter((one) => one.severity === 1).length;
console.log(`rename: ${Object.values(renaming.changes).flat().length} places in ${Object.keys(renaming.changes).length} files, ${errors} errors afterwards`);
await client.stop();
