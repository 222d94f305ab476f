// Gets the values of a connector's inputs: from flags, and on a terminal from the person.

import type { Connector, InstallOptions } from "../../index.js";
import { callAsync } from "../api/native.js";
import { request } from "../api/operations.js";
import type { Input } from "../generated/calls.js";
import { usageError, type Call, type Flags } from "./verb.js";

type Values = Record<string, string>;

export const INPUT_FLAG = {
  input: { value: "<name=value>", multiple: true, help: "Answer one of the connector's questions; remembered" },
} satisfies Flags;

/** An author's own command takes each input as a flag of its name, unless that is `taken`. */
export function inputFlags({ inputs = {} }: Connector, taken: Flags): Flags {
  const free = Object.entries(inputs).filter(([name, input]) => input && !Object.hasOwn(taken, name));
  return Object.fromEntries(
    free.map(([name, { description, choices, default: usual }]) => [
      name,
      { value: `<${choices?.join("|") ?? "value"}>`, help: description + (usual ? ` (default: ${usual})` : "") },
    ]),
  );
}

export function givenInputs(flags: Call["flags"]): Values {
  const pair = (text: string): [string, string] => {
    const at = text.indexOf("=");
    // The text may be a secret, so it is not quoted.
    if (at < 1) throw usageError("--input takes a name and a value, as in --input region=eu.");
    return [text.slice(0, at), text.slice(at + 1)];
  };
  return Object.fromEntries(((flags.input ?? []) as string[]).map(pair));
}

export function questionsOf(connector: Connector, options: InstallOptions): (inputs: Values) => Promise<Input[]> {
  return (inputs) => callAsync("questions", request({ ...options, inputs }, connector));
}

/** Returns the given inputs with the person's answers. An answer may lead to a further question. */
export async function askInputs(
  given: Values | undefined,
  questions: (inputs: Values) => Promise<Input[]>,
): Promise<Values> {
  const inputs = { ...given };
  const next = async () => (await questions(inputs))[0];
  let question = await next();
  if (!question) return inputs;
  const { Prompt } = await import("./prompt.js");
  const prompt = new Prompt();
  try {
    for (; question; question = await next()) inputs[question.name] = await prompt.ask(question);
  } finally {
    prompt.close();
  }
  return inputs;
}
