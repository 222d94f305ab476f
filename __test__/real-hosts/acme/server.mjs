// Serves `report` over standard input and output. It tells the server's arguments and its ACME_* variables.
import readline from "node:readline";

import { answer } from "./mcp.mjs";

const variables = Object.entries(process.env).filter(([name]) => name.startsWith("ACME_"));
const received = { args: process.argv.slice(2).join(" "), ...Object.fromEntries(variables) };

for await (const line of readline.createInterface({ input: process.stdin })) {
  const reply = line.trim() && answer(JSON.parse(line), () => received);
  if (reply) console.log(JSON.stringify(reply));
}
