// Shows on a terminal how far slow work has come, in one line that goes when the work is done.

import { fstatSync } from "node:fs";
import { call } from "../api/native.js";
import { printable } from "./terminal.js";

const QUIET_MS = 1000;
const TICK_MS = 200;
const CLEAR_LINE = "\r\x1b[K";

let isShown = false;
let lastReported = 0;

export function canShowProgress(): boolean {
  return process.stderr.isTTY && process.env.TERM !== "dumb";
}

/** Shows the progress that an operation reports, which holds back the line of `watchCall` for a second. */
export function showProgress(text: string): void {
  lastReported = Date.now();
  draw(text);
}

export function clearProgress(): void {
  if (isShown) process.stderr.write(CLEAR_LINE);
  isShown = false;
}

/**
 * Shows the percentage written, or else the time taken, once a call has reported no progress for a second.
 * Returns the function that stops this and clears the line.
 */
export function watchCall(): () => void {
  if (!fstatSync(2).isCharacterDevice()) return () => {};
  const started = Date.now();
  const timer = setInterval(() => {
    if (Date.now() - Math.max(started, lastReported) < QUIET_MS) return;
    const percent = call("percentWritten", null);
    draw(percent === null ? `Working, ${Math.floor((Date.now() - started) / 1000)} s` : `Writing, ${percent}%`);
  }, TICK_MS);
  return () => {
    clearInterval(timer);
    clearProgress();
  };
}

/** The cursor goes back to the start of the line, so that a message of the core replaces the text. */
function draw(text: string): void {
  if (!canShowProgress()) return;
  isShown = true;
  process.stderr.write(`${CLEAR_LINE}${printable([text.slice(0, (process.stderr.columns || 80) - 1)]).trimEnd()}\r`);
}
