// Lets a person choose from a list.

import { emitKeypressEvents, type Key } from "node:readline";
import { shorten } from "./paths.js";
import { columns, paint, printable } from "./terminal.js";

const ESCAPES = { hideCursor: "\x1b[?25l", showCursor: "\x1b[?25h", noWrap: "\x1b[?7l", wrap: "\x1b[?7h" };
const erase = (lines: number) => (lines > 0 ? `\x1b[${lines}F\x1b[J` : "");

interface Choice<Id> {
  id: Id;
  name: string;
  reason: string;
}

/** Every choice starts ticked, unless only one may be. Resolves to the chosen ids, or to none if the person cancels. */
export function pick<Id>(question: string, choices: Choice<Id>[], { isSingle = false } = {}): Promise<Id[]> {
  const { stdin, stdout } = process;
  const ticked = choices.map(() => true);
  let cursor = 0;
  let drawn = 0;

  const box = (at: number) => (isSingle ? "" : ticked[at] ? paint("green", "[x] ") : "[ ] ");
  const keys = `↑↓ move, ${isSingle ? "" : "space ticks, a ticks all or none, "}enter goes on, esc cancels`;
  const draw = () => {
    const rows = choices.map(({ name, reason }, at) => [
      `${at === cursor ? paint("cyan", ">") : " "} ${box(at)}${name}`,
      paint("dim", shorten(reason)),
    ]);
    const room = Math.max(1, (stdout.rows || 24) - 3);
    const first = Math.max(0, cursor + 1 - room);
    const lines = [paint("bold", question), ...columns(rows).slice(first, first + room), paint("dim", keys)];
    stdout.write(erase(drawn) + printable(lines));
    drawn = lines.length;
  };

  return new Promise((resolve) => {
    const finish = (ids: Id[]) => {
      stdin.off("keypress", onKey).setRawMode(false).pause();
      stdout.write(erase(drawn) + ESCAPES.wrap + ESCAPES.showCursor);
      resolve(ids);
    };
    const onKey = (_: string, { name, ctrl }: Key) => {
      if (name === "escape" || (ctrl && (name === "c" || name === "d"))) return finish([]);
      if (name === "return" || name === "enter") {
        return finish(choices.filter((_, at) => (isSingle ? at === cursor : ticked[at])).map(({ id }) => id));
      }
      if (name === "up" || name === "k") cursor = (cursor + choices.length - 1) % choices.length;
      if (name === "down" || name === "j") cursor = (cursor + 1) % choices.length;
      if (name === "space") ticked[cursor] = !ticked[cursor];
      if (name === "a") ticked.fill(ticked.includes(false));
      draw();
    };
    emitKeypressEvents(stdin);
    stdin.setRawMode(true).on("keypress", onKey).resume();
    // A wrapped line would take more rows than `erase` clears.
    stdout.write(ESCAPES.hideCursor + ESCAPES.noWrap);
    draw();
  });
}
