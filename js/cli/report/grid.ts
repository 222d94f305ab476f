// Prints the table of hosts by surfaces.

import type { Action } from "../../../index.js";
import type { ItemCount, Tally } from "../../generated/calls.js";
import { paint, table, type Style } from "../terminal.js";

export const SIGNS: Record<Action, { sign: string; style: Style; meaning: string }> = {
  create: { sign: "+", style: "green", meaning: "added" },
  update: { sign: "~", style: "cyan", meaning: "updated" },
  remove: { sign: "-", style: "red", meaning: "removed" },
  skip: { sign: "=", style: "dim", meaning: "unchanged" },
  warn: { sign: "!", style: "yellow", meaning: "warning" },
  error: { sign: "x", style: "red", meaning: "error" },
};

export function gridLines({ surfaces, rows, actions }: Tally): string[] {
  if (rows.length === 0) return [];
  const lines = rows.map(({ host, cells }) => [host, ...cells.map(cellText)]);
  const legend = actions.map((action) => `${SIGNS[action].sign} ${SIGNS[action].meaning}`).join("  ");
  return [...table(["host", ...surfaces], lines), paint("dim", legend)];
}

function cellText(counts: ItemCount[] | null): string {
  if (!counts) return paint("dim", "n/a");
  return counts.map(({ action, items }) => paint(SIGNS[action].style, SIGNS[action].sign + (items || ""))).join(" ");
}
