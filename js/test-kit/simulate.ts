import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Connector, HookEventName, HostId } from "../../index.js";
import type { Simulated } from "../../types/test.js";
import { messageOf } from "../api/errors.js";
import { call } from "../api/native.js";
import { runner } from "../api/runner.js";
import { toWire } from "../api/wire.js";
import type { HookPlan } from "../generated/calls.js";
import { isPlain, type Handler } from "../runner/manifest.js";
import { BY_STATUS } from "../runner/reply.js";

interface Simulation {
  host: HostId;
  event: HookEventName;
  input?: { projectDir?: string };
  inputs?: Record<string, string>;
}

export async function simulate(
  connector: Connector,
  { host, event, input = {}, inputs = {} }: Simulation,
): Promise<Simulated> {
  const payload = JSON.stringify(call("hookSample", { host, event, input }));
  const platforms = connector.platforms ?? {};
  const [id, ...overridden] = call("hostIds", [host, ...Object.keys(platforms)]);
  const silent = (reason: string): Simulated => ({ honored: false, stdout: "", exitCode: 0, reason });
  const platform = Object.values(platforms)[overridden.indexOf(id!)];
  if (platform?.hooks === false) return silent(`Hooks are turned off for ${id}.`);
  const connectorId = connector.id;
  const [protocol] = call("protocol", { host, connectorId }).hooks;
  if (!protocol?.events[event]) return silent(`On ${id}, there is no ${event} hook.`);

  const { Hook, hooksOf, runPlainly } = runner();
  const { servers, references, variables, root, ...plan } = planOf(connector, event, inputs);
  const saved = plan.handlers as Handler[];
  const handlers = saved.some(({ run }) => run) ? saved : hooksOf(connector, event);
  const hook = new Hook({ connectorId, event, protocol, payload, servers, references, projectDir: input.projectDir });
  const errors: string[] = [];
  const onError = (error: unknown) => void errors.push(messageOf(error));
  const data = handlers.some(isPlain) ? await mkdtemp(join(tmpdir(), "agent-connector-data-")) : "";
  const sources = { root: root ?? data, data, variables, connector: async () => connector, onError, onStderr: onError };
  const { stdout, failures, losses } = await runPlainly(hook, handlers, sources).finally(
    () => data && rm(data, { recursive: true, force: true }),
  );
  const reason = [...failures, ...errors, ...losses].filter(Boolean).join(" ");
  const reply = stdout.startsWith(BY_STATUS)
    ? { stdout: "", stderr: stdout.slice(BY_STATUS.length), exitCode: 2 }
    : { stdout, exitCode: 0 };
  return { honored: reason === "", ...reply, ...(reason && { reason }) };
}

/** Plain functions need no plan, so a test may pass an object that holds little else. */
function planOf(connector: Connector, event: HookEventName, inputs: Record<string, string>): HookPlan {
  const { id, server, servers = {}, hooks, variants, namespace } = connector;
  if (variants || namespace || [hooks?.[event] ?? []].flat().some((hook) => !hook.handler)) {
    return call("hookPlan", { connector: toWire(connector), event, inputs });
  }
  const names = [...(server ? [id] : []), ...Object.keys(servers)];
  return { handlers: [], servers: names, variables: {}, references: {}, root: null };
}
