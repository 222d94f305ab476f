/// <reference lib="es2024.string" />
// Turns a definition into JSON for the core. What JSON cannot carry is tagged, so that the core can name it with its path:
// {"$fn": "<source>"}, {"$bytes": "<base64>"}, and {"$bad": "<what it is>"} for a value that no field takes.

import { fileURLToPath } from "node:url";
import { types } from "node:util";
import type { Connector } from "../../index.js";
import { SURFACES } from "../generated/surfaces.js";
import { ConnectorConfigError } from "./errors.js";

// The core enforces its limits too. These stop the work before anything large is copied or encoded.
const MAX_FILES = 10_000;
const MAX_BYTES = 256 * 1024 * 1024;
const MAX_VALUES = 1_000_000;
const MAX_DEPTH = 64;

const TAGS = ["$fn", "$bytes", "$bad"];

type Members = Record<string, unknown>;

/** A frozen connector that holds no bytes cannot change, so it is encoded only once. */
const encoded = new WeakMap<object, Members>();

export function toWire(definition: object): unknown {
  const base64 = ({ buffer, byteOffset, byteLength }: Uint8Array): string =>
    Buffer.from(buffer, byteOffset, byteLength).toString("base64");
  return encoded.get(definition) ?? encode(frozenCopy(definition), base64);
}

/** Returns a frozen copy of the definition, once `check` has seen what the core would get. */
export function checkedCopy(definition: unknown, check: (wire: unknown) => void): object {
  const copy = frozenCopy(definition) as object;
  let hasBytes = false;
  // Any bytes are valid, so they need not travel.
  const wire = encode(copy, () => {
    hasBytes = true;
    return "";
  });
  check(wire);
  // Bytes cannot be frozen, so they are copied, now that they are known to be within the limit.
  if (hasBytes) return frozenCopy(copy, (bytes) => Uint8Array.prototype.slice.call(bytes)) as object;
  encoded.set(copy, wire as Members);
  return copy;
}

/** Returns a copy that has `module` unless the connector names its own. The copy keeps the saved encoding. */
export function withModule(connector: Connector, module: string): Connector {
  const named = Object.freeze({ ...connector, module: connector.module ?? module });
  const wire = encoded.get(connector);
  if (wire) encoded.set(named, named.module === module ? { ...wire, module } : wire);
  return named;
}

/** Turns the core's `$bytes` back into bytes. */
export function fromWire<T>(wire: unknown): T {
  if (Array.isArray(wire)) return wire.map(fromWire) as T;
  if (!isPlain(wire)) return wire as T;
  if (typeof wire.$bytes === "string" && isTag(wire)) return new Uint8Array(Buffer.from(wire.$bytes, "base64")) as T;
  return mapValues(wire, fromWire) as T;
}

/** Returns a copy in which `$bad` stands for each value that no field takes. It shares functions with the original. */
function frozenCopy(definition: unknown, keepBytes = (bytes: Uint8Array): Uint8Array => bytes): unknown {
  const ancestors = new Set<unknown>();
  let [values, bytes] = [0, 0];

  function spend(moreValues: number, moreBytes: number) {
    if ((bytes += moreBytes) > MAX_BYTES) refuse("has more than 256 MiB, the limit for one connector");
    if ((values += moreValues) > MAX_VALUES)
      refuse("has over a million values; one connector has at most 10,000 files");
  }

  function copy(value: unknown): unknown {
    if (typeof value === "string") {
      spend(0, Buffer.byteLength(value));
      return value.isWellFormed() ? value : { $bad: "a string with half of a surrogate pair, which no file can hold" };
    }
    if (typeof value === "number") return Number.isFinite(value) ? value : { $bad: String(value) };
    if (typeof value === "bigint" || typeof value === "symbol") return { $bad: `a ${typeof value}` };
    if (typeof value !== "object" || value === null) return value;
    if (types.isUint8Array(value)) {
      spend(0, value.byteLength);
      return keepBytes(value);
    }
    if (isUrl(value)) return new URL(value.href);
    if (ancestors.has(value)) return { $bad: "a reference to an object that holds it" };
    if (ancestors.size >= MAX_DEPTH) return { $bad: "nested too deeply" };
    ancestors.add(value);
    const result = copyContainer(value);
    ancestors.delete(value);
    return Object.freeze(result);
  }

  function copyContainer(value: object): unknown {
    if (Array.isArray(value)) {
      spend(value.length, 0);
      return Array.from(value, copy);
    }
    if (!isPlain(value)) return { $bad: `an instance of ${value.constructor?.name || "a class"}, not a plain object` };
    const keys = Object.keys(value);
    spend(keys.length, 0);
    if (isTag(value)) return { $bad: `an object whose only key is the reserved "${keys[0]}"` };
    if (!keys.every((key) => key.isWellFormed())) return { $bad: "an object with half of a surrogate pair in a key" };
    return mapValues(value, copy);
  }

  const result = copy(definition);
  if (countFiles(result) > MAX_FILES) refuse("has more than 10,000 files, the limit for one connector");
  return result;
}

/** `copy` comes from `frozenCopy`. */
function encode(copy: unknown, encodeBytes: (bytes: Uint8Array) => string): unknown {
  function encodeValue(value: unknown): unknown {
    if (typeof value === "string") return value;
    if (value === undefined) return { $bad: "undefined" };
    if (typeof value === "function") return { $fn: Function.prototype.toString.call(value).toWellFormed() };
    if (types.isUint8Array(value)) return { $bytes: encodeBytes(value) };
    if (isUrl(value)) return { $bad: "a URL object; pass its `href`" };
    if (Array.isArray(value)) return value.map(encodeValue);
    return isPlain(value) ? mapValues(value, encodeValue) : value;
  }
  if (!isPlain(copy)) return encodeValue(copy);
  const paths = ["module", "root"].filter((field) => copy[field]).map((field) => [field, pathOf(copy[field])]);
  return encodeValue({ ...copy, ...Object.fromEntries(paths) });
}

/** Returns the path that a file URL names. Anything else is the core's to judge. */
function pathOf(place: unknown): unknown {
  const href = isUrl(place) ? place.href : place;
  try {
    return fileURLToPath(href as string);
  } catch {
    return href;
  }
}

function countFiles(definition: unknown): number {
  if (!isPlain(definition)) return 0;
  const items = SURFACES.flatMap(({ field, form }) => (form === "text" ? (definition[field] ?? []) : []));
  const resourcesOf = (item: unknown) => (isPlain(item) && isPlain(item.resources) ? item.resources : {});
  return items.reduce<number>((files, item) => files + 1 + Object.keys(resourcesOf(item)).length, 0);
}

function refuse(message: string): never {
  const summary = `The connector's definition is not valid:\n  config: ${message}`;
  throw new ConnectorConfigError(summary, [{ path: "config", message }]);
}

// These avoid `instanceof`, since under Jest the author's objects come from another realm.

function isPlain(value: unknown): value is Members {
  if (typeof value !== "object" || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

function isUrl(value: unknown): value is URL {
  return Object.prototype.toString.call(value) === "[object URL]";
}

function isTag(value: Members): boolean {
  return TAGS.some((tag) => Object.hasOwn(value, tag)) && Object.keys(value).length === 1;
}

function mapValues(members: Members, map: (value: unknown) => unknown): Members {
  // Spreading makes each key an own one, so that `__proto__` is assigned to like any other.
  const mapped = { ...members };
  for (const key of Object.keys(mapped)) mapped[key] = map(mapped[key]);
  return mapped;
}
