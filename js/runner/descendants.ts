// Ends the processes that a handler has started, once the handler is given up on.

import { readdirSync, readFileSync } from "node:fs";

export function endDescendants(ancestor = process.pid): void {
  const processes = listProcesses();
  const family = new Set([ancestor]);
  // A set's iterator also visits what is added meanwhile.
  for (const member of family) for (const [id, parent] of processes) if (parent === member) family.add(id);
  family.delete(ancestor);
  family.delete(process.pid);
  for (const id of family) {
    try {
      process.kill(id, "SIGKILL");
    } catch {
      // It has ended by itself.
    }
  }
}

/** Returns the id of each process, with its parent's. On Windows there are none, since Node ends its children itself. */
function listProcesses(): [number, number][] {
  if (process.platform === "win32") return [];
  const lines = process.platform === "linux" ? readdirSync("/proc").filter(Number).map(idsOf) : listWithPs();
  return lines.map((line) => line.trim().split(/\s+/).map(Number) as [number, number]);
}

function idsOf(name: string): string {
  try {
    return `${name} ${/^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${name}/status`, "latin1"))?.[1]}`;
  } catch {
    return "";
  }
}

function listWithPs(): string[] {
  const { spawnSync } = require("node:child_process") as typeof import("node:child_process");
  return spawnSync("/bin/ps", ["-A", "-o", "pid=", "-o", "ppid="], { encoding: "utf8" }).stdout?.split("\n") ?? [];
}
