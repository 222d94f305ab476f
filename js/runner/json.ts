// Reads and writes JSON as hosts send and take it. A model writes much of that text, so nothing here recurses over it.

export type Members = Record<string, unknown>;

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const STRING_OR_NON_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?Infinity|NaN/g;

/** A scanner follows the brackets of JSON text that arrives in pieces. */
export class Scanner {
  deepest = 0;
  private depth = 0;
  private inString = false;
  private isEscaped = false;

  /** Tells whether the outermost bracket has closed. */
  feed(bytes: Uint8Array): boolean {
    for (let at = 0; at < bytes.length; at++) {
      const byte = bytes[at];
      if (this.isEscaped) this.isEscaped = false;
      else if (byte === QUOTE) this.inString = !this.inString;
      else if (this.inString) this.isEscaped = byte === BACKSLASH;
      else if (byte === 0x7b || byte === 0x5b) this.deepest = Math.max(this.deepest, ++this.depth);
      else if ((byte === 0x7d || byte === 0x5d) && --this.depth === 0) return true;
    }
    return false;
  }
}

/** Hosts that are written in Python send `NaN` and `Infinity`, which become null. */
export function parse(text: string): unknown {
  // This also takes off a byte order mark.
  const json = text.trimStart();
  try {
    return JSON.parse(json);
  } catch {
    return JSON.parse(json.replace(STRING_OR_NON_NUMBER, (found) => (found.startsWith('"') ? found : "null")));
  }
}

/** Prints ASCII, which passes any code page, and no half of a surrogate pair, for which a host would drop the reply. */
export function print(value: unknown): string {
  return JSON.stringify(value)
    .replace(/\\(?:ud[89a-f]..|.)/g, (escape) => (escape.length > 2 ? "\\ufffd" : escape))
    .replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function isObject(value: unknown): value is Members {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** A model may call a tool `constructor`, so only a table's own keys count. */
export function own<Value>(table: Partial<Record<string, Value>> | undefined, key: string): Value | undefined {
  return table && Object.hasOwn(table, key) ? table[key] : undefined;
}

/** Returns the value at the first of the JSON pointers that leads to one. Null counts as none. */
export function first(root: unknown, pointers: string[] = []): unknown {
  const step = (value: unknown, key: string) => (typeof value === "object" ? own(value as Members, key) : undefined);
  const values = pointers.map((pointer) => pointer.split("/").slice(1).reduce(step, root));
  return values.find((value) => value !== undefined && value !== null);
}
