// The command line and the lifecycle scripts both word a report with these.

import type { Change, Report } from "../../index.js";

export function writes({ action }: Change): boolean {
  return action === "create" || action === "update" || action === "remove";
}

export function placeOf({ projectDir, scope }: Report): string {
  return projectDir ? `in ${projectDir}` : `at ${scope} scope`;
}

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}
