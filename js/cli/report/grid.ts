// The table of hosts by surfaces.

import type { Action, Change, Surface } from "../../../index.js";
import { SURFACES } from "../../generated/surfaces.js";
import { paint, table, type Style } from "../terminal.js";

/** A cell has its signs in this order. */
export const SIGNS: Record<Action, { sign: string; style: Style; meaning: string }> = {
  create: { sign: "+", style: "green", meaning: "added" },
  update: { sign: "~", style: "cyan", meaning: "updated" },
  remove: { sign: "-", style: "red", meaning: "removed" },
  skip: { sign: "=", style: "dim", meaning: "unchanged" },
  warn: { sign: "!", style: "yellow", meaning: "warning" },
  error: { sign: "x", style: "red", meaning: "error" },
};
const ACTIONS = Object.keys(SIGNS) as Action[];

/** A change counts as a group of one. */
type Group = Pick<Change, "action" | "code" | "surface" | "hosts" | "name"> & { names?: (string | null)[] };

export function gridLines(changes: Group[]): string[] {
  const rows = new Map<string, Partial<Record<Surface, Group[]>>>();
  for (const change of changes) {
    if (!change.surface) continue;
    for (const host of change.hosts) {
      if (!rows.has(host)) rows.set(host, {});
      (rows.get(host)![change.surface] ??= []).push(change);
    }
  }
  if (rows.size === 0) return [];
  const surfaces = SURFACES.map(({ surface }) => surface).filter((it) => changes.some(({ surface }) => surface === it));
  const line = (host: string) => [host, ...surfaces.map((surface) => cell(rows.get(host)![surface] ?? []))];
  const used = ACTIONS.filter((it) => changes.some(({ action }) => action === it));
  const legend = used.map((action) => `${SIGNS[action].sign} ${SIGNS[action].meaning}`).join("  ");
  return [...table(["host", ...surfaces], [...rows.keys()].sort().map(line)), paint("dim", legend)];
}

/** Counts items and not files, so a skill with two resources is one. */
function cell(changes: Group[]): string {
  if (changes.length > 0 && changes.every(({ code }) => code === "unsupported")) return paint("dim", "n/a");
  const items = new Map<string | null, Action>();
  const signs: Partial<Record<Action, number | "">> = {};
  for (const { action, name = null, names = [name] } of changes) {
    if (action === "warn" || action === "error") signs[action] = "";
    else for (const item of names) items.set(item, (items.get(item) ?? action) === action ? action : "update");
  }
  for (const action of items.values()) signs[action] = Number(signs[action] ?? 0) + 1;
  return ACTIONS.filter((action) => action in signs)
    .map((action) => paint(SIGNS[action].style, SIGNS[action].sign + signs[action]))
    .join(" ");
}
