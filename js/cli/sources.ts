// Does what `add` and `update` share: it shows a fetch, and asks for trust and inputs.

import type { AddOptions } from "../../index.js";
import { callAsync, system } from "../api/native.js";
import type { Calls, Fetching, Preview, SourceRequest } from "../generated/calls.js";
import { askInputs } from "./inputs.js";
import { clearProgress, showProgress } from "./progress.js";
import { paint, print } from "./terminal.js";
import type { Flags } from "./verb.js";

export const TRUST_FLAG = {
  trust: { help: "Agree to all that would run or be sent something; --yes does not" },
} satisfies Flags;

/** An order is the request of `add` or `update`, which fills up as the person answers. */
export type Order = Omit<SourceRequest, "system" | "options"> & { options: AddOptions & { locked?: boolean } };

/** Makes a call that may fetch. It names each repository first, and a terminal also shows how far it has come. */
export async function fetching<Name extends "add" | "addBriefly" | "update" | "updateBriefly" | "preview">(
  name: Name,
  order: Order,
): Promise<Calls[Name]["reply"]> {
  let isRunning = true;
  const listener = (json: string) => {
    const { location, progress } = JSON.parse(json) as Fetching;
    if (progress === null) {
      clearProgress();
      print([paint("dim", `Fetching ${location}`)], "stderr");
    } else if (isRunning) showProgress(progress);
  };
  try {
    return await callAsync(name, { ...order, system: system() }, listener);
  } finally {
    isRunning = false;
  }
}

/** Asks the person for what the source needs, and puts the answers into the order. */
export async function askFor(order: Order): Promise<void> {
  let preview = await fetching("preview", order);
  order.seen = { commit: preview.commit, digest: order.options.trust ? null : preview.digest };
  if (preview.risks.length > 0 && (await agrees(preview))) {
    order.options.trust = true;
    preview = await fetching("preview", order);
  }
  if (preview.questions.length === 0) return;
  const questions = async (inputs: Record<string, string>) =>
    (await fetching("preview", { ...order, options: { ...order.options, inputs } })).questions;
  order.options.inputs = await askInputs(order.options.inputs, questions);
}

async function agrees({ connector, risks, changed }: Preview): Promise<boolean> {
  print([
    paint("bold", `${connector?.name} has parts that would run on this machine, or be sent something:`),
    ...risks.map((risk) => `  ${risk.replaceAll("\n", "\n    ")}`),
    ...(changed.length > 0 ? [`These have changed since you agreed: ${changed.join(", ")}.`] : []),
  ]);
  const { confirm } = await import("./prompt.js");
  return confirm("Do you trust them?");
}
