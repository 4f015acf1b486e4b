import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { quoted, writeScript } from "./launcher.ts";

const CLIENT = `const [path, ...argv] = process.argv.slice(1);
const socket = require("node:net").connect(path);
socket.write(JSON.stringify(argv) + "\\n");
require("node:stream/consumers").json(socket).then(({ status, text }) => {
  if (text) (status ? console.error : console.log)(text);
  process.exitCode = status;
});`;

/**
 * Puts a script in the directory for each of `programs`, whose functions run in this process, beside the simulator.
 * A function gets the arguments, and returns the text to print or throws. The result stops serving them.
 */
export async function servePrograms(directory, programs) {
  const server = createServer(async (socket) => {
    socket.on("error", () => socket.destroy());
    for await (const line of createInterface(socket)) {
      const [name, ...args] = JSON.parse(line);
      try {
        socket.end(JSON.stringify({ status: 0, text: await programs[name](args) }));
      } catch (error) {
        socket.end(JSON.stringify({ status: 1, text: `${name}: ${error.message}` }));
      }
    }
  });
  const path = join(directory, "socket");
  await once(server.listen(path), "listening");
  for (const name of Object.keys(programs)) {
    writeScript(directory, name, `exec ${quoted(process.execPath, "-e", CLIENT, "--", path, name)} "$@"`);
  }
  return () => void server.close();
}
