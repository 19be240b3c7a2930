// What the tests of both servers share.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

export const build = path.resolve(process.env.SCRIPTENGINE_BUILD ?? path.join(import.meta.dirname, "../../build"));
export const runner = path.join(build, "scriptengine");

// A new folder with those files, which goes when the test ends. Its name needs escapes in a URI.
export function folderWith(context, files) {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "script é ")));
  context.after(() => fs.rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), content);
  }
  return folder;
}

export const framed = (body) => `Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`;

export const unframed = (bytes) => String(bytes).split(/Content-Length: \d+\r\n\r\n/).slice(1).map((body) => JSON.parse(body));
