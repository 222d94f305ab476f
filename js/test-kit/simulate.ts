import type { Connector, HookEventName, HostId } from "../../index.js";
import type { Simulated } from "../../types/test.js";
import { messageOf } from "../api/errors.js";
import { runHook } from "../runner/hook.js";
import { call } from "../api/native.js";

export async function simulate(
  connector: Connector,
  { host, event, input = {} }: { host: HostId; event: HookEventName; input?: { projectDir?: string } },
): Promise<Simulated> {
  const payload = JSON.stringify(call("hookSample", { host, event, input }));
  const platforms = connector.platforms ?? {};
  const [id, ...overridden] = call("hostIds", [host, ...Object.keys(platforms)]);
  if (Object.values(platforms)[overridden.indexOf(id!)]?.hooks === false) {
    return { honored: false, stdout: "", exitCode: 0, reason: `Hooks are turned off for ${id}.` };
  }

  const servers = connector.server ? [connector.id] : [];
  servers.push(...Object.keys(connector.servers ?? {}));
  const errors: string[] = [];
  const { stdout, losses, failures } = await runHook(
    connector,
    { connectorId: connector.id, host, event, payload, servers, projectDir: input.projectDir },
    { before: (_, timeoutMs) => timeoutMs, timedOut() {}, threw: (error) => errors.push(messageOf(error)) },
  );
  const reason = [...failures, ...errors, ...losses].join(" ");
  return { honored: reason === "", stdout, exitCode: 0, ...(reason && { reason }) };
}
