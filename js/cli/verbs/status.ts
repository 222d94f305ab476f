import type { Installation, Scope } from "../../../index.js";
import { status } from "../../api/operations.js";
import { scopeFlag, SCOPES } from "../call.js";
import { namedConnector } from "../installed.js";
import { paragraphs, table } from "../terminal.js";
import { CONTEXT_FLAGS, type Verb } from "../verb.js";

export default {
  flags: { ...CONTEXT_FLAGS, scope: { ...CONTEXT_FLAGS.scope, help: "Only this scope (default: all)" } },
  async run(call) {
    const only = await namedConnector(call);
    const named = scopeFlag(call.flags);
    const scopes: Scope[] = named ? [named] : SCOPES;
    const everything = await Promise.all(scopes.map((scope) => status({ ...call.context, scope })));
    const installed = everything.flat().filter(({ id }) => !only || id === only.id);
    const none = only ? `${only.id} is not installed.` : "Nothing is installed.";
    call.show(installed, () => (installed.length === 0 ? [none] : statusLines(installed)));
    return 0;
  },
} satisfies Verb;

function statusLines(installed: Installation[]): string[] {
  const hasSource = installed.some(({ source }) => source);
  const hasDescription = installed.some(({ description }) => description);
  const header = ["connector", "version", "scope", "hosts"];
  if (hasSource) header.push("source");
  if (hasDescription) header.push("description");
  const rows = installed.map(({ id, version = "", scope, hosts, source, description = "" }) => [
    id,
    version,
    scope,
    hosts.join(", "),
    ...(hasSource ? [[source?.location, source?.commit?.slice(0, 7)].filter(Boolean).join(" at ")] : []),
    description.split("\n")[0]!,
  ]);
  const off = installed.flatMap(({ id, scope, disabled }) =>
    disabled ? [`Disabled in ${id} at ${scope} scope: ${disabled.join(", ")}`] : [],
  );
  return paragraphs(table(header, rows), off);
}
