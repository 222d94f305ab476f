// Answers a host that has run a status line's saved command.

import type { Connector, HostId, StatuslineContext } from "../../index.js";
import type { Protocol } from "../generated/calls.js";
import { SILENCE } from "./checkpoint.js";
import { answer, Guard, readPayload } from "./guard.js";
import { first, type Members } from "./json.js";
import { load } from "./load.js";
import type { Start } from "./manifest.js";
import { parsePayload } from "./payload.js";
import { dueIn } from "./serve-hook.js";

export async function serveStatusline(start: Start, protocol: Protocol): Promise<never> {
  if (!start.manifest.statusline) return answer(SILENCE);
  const due = dueIn(start.manifest.statusline.deadlineMs);
  const payload = await readPayload(start, due);
  const guard = new Guard(start, payload);
  guard.expect(due, { reply: SILENCE });
  try {
    const fields = fieldsOf(protocol, payload);
    const projectDir = start.projectDir ?? fields.projectDir ?? fields.cwd;
    const context = { ...fields, host: start.host, connectorId: start.manifest.connector, projectDir };
    return guard.finish({ ...SILENCE, stdout: await render(await load(start), context, protocol.aliases) });
  } catch (error) {
    console.error(error);
    return guard.finish(SILENCE);
  }
}

/** The manifest names a nested field with a dot: `model.id`. */
function fieldsOf({ statusline }: Protocol, payload: string): StatuslineContext {
  const raw = parsePayload(payload);
  const fields: Members = {};
  for (const [name, pointers] of Object.entries(statusline ?? {})) {
    const [value, outer, inner] = [first(raw, pointers), ...name.split(".")] as [unknown, string, string?];
    if (value !== undefined) fields[outer] = inner ? { ...(fields[outer] as Members), [inner]: value } : value;
  }
  return { ...fields, raw } as StatuslineContext;
}

async function render({ statusline }: Connector, context: StatuslineContext, aliases: string[] = []): Promise<string> {
  if (!statusline) return "";
  const own = [context.host, ...aliases].map((name) => statusline.hosts?.[name as HostId]).find(Boolean);
  const text: unknown = await (own?.render ? own.render(context) : statusline.render(context));
  if (typeof text !== "string") throw new TypeError(`The status line's render returned ${typeof text}, not a string.`);
  const maxLines = own?.options?.maxLines ?? statusline.options?.maxLines;
  return text.split("\n", maxLines).join("\n").toWellFormed();
}
