// Colours text, aligns it in columns, and prints it.

import { fstatSync, writeSync } from "node:fs";
import { escapeControls } from "../api/reports.js";
import { shorten } from "./paths.js";

const CODES = { bold: [1, 22], dim: [2, 22], red: [31, 39], green: [32, 39], yellow: [33, 39], cyan: [36, 39] };
export type Style = keyof typeof CODES;

/** Until it is printed, a style starts with half of a surrogate pair, which no text from a file or the core can hold. */
const STYLE_START = "\udbff";
const STYLE = /\udbff(\d+)m/gu;

let mayBeTerminal: boolean | undefined;
/** It is decided once for each print, since a table has hundreds of cells and the environment is slow to read. */
let isColored: boolean | undefined;
let isStreaming = false;

/**
 * Returns standard output, if it is a terminal. Setting up `process.stdout` adds a fifth to Node's start, so this
 * avoids it for a pipe.
 */
export function terminal(): NodeJS.WriteStream | undefined {
  mayBeTerminal ??= fstatSync(1).isCharacterDevice();
  return mayBeTerminal && process.stdout.isTTY ? process.stdout : undefined;
}

function hasColor(): boolean {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  if (NO_COLOR) return false;
  if (FORCE_COLOR !== undefined) return FORCE_COLOR !== "0" && FORCE_COLOR !== "false";
  return terminal() !== undefined && TERM !== "dumb";
}

/** Writes to standard output. The stream takes over what a pipe has no room for at once. */
export function write(text: string): void {
  let rest = Buffer.from(text);
  try {
    if (!isStreaming && !terminal()) rest = rest.subarray(writeSync(1, rest));
  } catch {
    // The stream waits for room, or reports the fault.
  }
  if (rest.length === 0) return;
  isStreaming = true;
  process.stdout.write(rest);
}

export function paint(style: Style, text: string): string {
  if (!text || !(isColored ??= hasColor())) return text;
  const [on, off] = CODES[style];
  return `${STYLE_START}${on}m${text}${STYLE_START}${off}m`;
}

export function warningLine(text: string): string {
  return `${paint("yellow", "warning")} ${shorten(text)}`;
}

/** Returns the lines as a terminal is to get them. No control character but those of our own styles is among them. */
export function printable(lines: string[]): string {
  return `${escapeControls(lines.join("\n")).replace(STYLE, "\x1b[$1m")}\n`;
}

export function print(lines: string[], to: "stdout" | "stderr" = "stdout"): void {
  if (lines.length === 0) return;
  const text = printable(lines);
  isColored = undefined;
  if (to === "stdout") write(text);
  else process.stderr.write(text);
}

function widthOf(text: string): number {
  return (text.includes(STYLE_START) ? text.replace(STYLE, "") : text).length;
}

/** Returns rows with their cells aligned. */
export function columns(rows: string[][], indent = ""): string[] {
  const widths: number[] = [];
  for (const row of rows) row.forEach((cell, at) => (widths[at] = Math.max(widths[at] ?? 0, widthOf(cell))));
  const padded = (cell: string, at: number) => cell + " ".repeat((widths[at] ?? 0) - widthOf(cell));
  return rows.map((row) => (indent + row.map(padded).join("  ")).trimEnd());
}

export function table(header: string[], rows: string[][]): string[] {
  return columns([header.map((title) => paint("bold", title)), ...rows]);
}

/** Joins the parts that have lines, with a blank line between them. */
export function paragraphs(...parts: string[][]): string[] {
  return parts.filter((part) => part.length > 0).flatMap((part, at) => (at === 0 ? part : ["", ...part]));
}
