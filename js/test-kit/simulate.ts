import type { Connector, HookEventName, HostId } from "../../index.js";
import type { Simulated } from "../../types/test.js";
import { messageOf } from "../api/errors.js";
import { call } from "../api/native.js";
import { runner } from "../api/runner.js";
import type { Outcome } from "../runner/response.js";

export async function simulate(
  connector: Connector,
  { host, event, input = {} }: { host: HostId; event: HookEventName; input?: { projectDir?: string } },
): Promise<Simulated> {
  const payload = JSON.stringify(call("hookSample", { host, event, input }));
  const platforms = connector.platforms ?? {};
  const [id, ...overridden] = call("hostIds", [host, ...Object.keys(platforms)]);
  const silent = (reason: string): Simulated => ({ honored: false, stdout: "", exitCode: 0, reason });
  if (Object.values(platforms)[overridden.indexOf(id!)]?.hooks === false)
    return silent(`Hooks are turned off for ${id}.`);
  const connectorId = connector.id;
  const [protocol] = call("protocol", { host, connectorId }).hooks;
  if (!protocol?.events[event]) return silent(`On ${id}, there is no ${event} hook.`);

  const { Hook, hooksOf, TIMED_OUT, timeoutOf } = runner();
  const servers = [...(connector.server ? [connectorId] : []), ...Object.keys(connector.servers ?? {})];
  const hook = new Hook({ connectorId, event, protocol, payload, servers, projectDir: input.projectDir });
  const [handlers, outcomes, errors] = [hooksOf(connector, event), [] as Outcome[], [] as string[]];
  let step = hook.step(handlers, outcomes);
  for (; step.waiting.length > 0; step = hook.step(handlers, outcomes)) {
    const handler = handlers[step.waiting[0]!]!;
    let timer: NodeJS.Timeout | undefined;
    const timeUp = new Promise<Outcome>((resolve) => (timer = setTimeout(resolve, timeoutOf(handler), TIMED_OUT)));
    outcomes.push(await Promise.race([timeUp, hook.attempt(handler, step, (error) => errors.push(messageOf(error)))]));
    clearTimeout(timer);
  }
  const { stdout, failures, losses } = step.reply;
  const reason = [...failures, ...errors, ...losses].join(" ");
  return { honored: reason === "", stdout, exitCode: 0, ...(reason && { reason }) };
}
