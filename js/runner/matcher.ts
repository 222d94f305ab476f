// Matchers are checked in Rust's syntax, so the few forms that JavaScript spells otherwise are translated here.

const CLASSES: Record<string, string> = {
  alnum: "0-9A-Za-z",
  alpha: "A-Za-z",
  digit: "0-9",
  lower: "a-z",
  space: "\\s",
  upper: "A-Z",
  word: "\\w",
  xdigit: "0-9A-Fa-f",
};
const SPELLINGS: Record<string, string> = { "\\A": "^", "\\z": "$", "(?P<": "(?<" };

/**
 * Tells whether the matcher is one of the names, or fits the whole of one. A matcher that cannot be read fits all names,
 * so that a guard stays on.
 */
export function matches(matcher: string | undefined, names: string[]): boolean {
  if (matcher === undefined || names.includes(matcher)) return true;
  let flags = "";
  const source = matcher.replace(/\\.|\(\?P<|\[:(\w+):\]|\(\?i(\)|:)/g, (found, name?: string, end?: string) => {
    if (!end) return (name ? CLASSES[name] : SPELLINGS[found]) ?? found;
    flags = "i";
    return end === ":" ? "(?:" : "";
  });
  try {
    const whole = new RegExp(`^(?:${source})$`, flags);
    return names.some((name) => whole.test(name));
  } catch {
    return true;
  }
}
