import type { Connector, HostId, StatuslineContext } from "../../index.js";
import { call } from "../api/native.js";

export async function renderStatusline(
  { id, statusline }: Connector,
  { host, payload, projectDir }: { host: HostId; payload: string; projectDir?: string },
): Promise<string> {
  if (!statusline) return "";
  // The author may have named a host by an alias.
  const overrides = statusline.hosts ?? {};
  const own = Object.values(overrides)[call("hostIds", Object.keys(overrides)).indexOf(host)];
  const fields = call("statuslineFields", { host, payload }) as StatuslineContext;
  const context = { ...fields, host, connectorId: id, projectDir: projectDir ?? fields.projectDir ?? fields.cwd };
  const text: unknown = await (own?.render ? own.render(context) : statusline.render(context));
  if (typeof text !== "string") throw new TypeError(`The status line's render returned ${typeof text}, not a string.`);
  const maxLines = own?.options?.maxLines ?? statusline.options?.maxLines;
  return text.split("\n", maxLines).join("\n").toWellFormed();
}
