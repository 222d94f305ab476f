import type { Code } from "../../index.js";

export interface Issue {
  path: string;
  message: string;
}

export class ConnectorConfigError extends Error {
  override name = "ConnectorConfigError";
  readonly code = "invalid-connector";
  issues: Issue[];

  constructor(message: string, issues: Issue[]) {
    super(message);
    this.issues = issues;
  }
}

/** Returns an error with a stable `code`, for programs to match on. */
export function failure(code: Code, message: string, cause?: unknown): Error & { code: Code } {
  return Object.assign(new Error(message, cause === undefined ? {} : { cause }), { code });
}

/**
 * Returns the `code` of whatever was thrown. No `instanceof`: under Jest, Node's own errors come from another realm.
 */
export function codeOf(thrown: unknown): string | undefined {
  return (thrown as { code?: string } | undefined)?.code;
}

export function messageOf(thrown: unknown): string {
  return (thrown as { message?: string } | undefined)?.message ?? String(thrown);
}
