// A model that follows a script and records what it is sent.
//
// A script is `{ main: [call…], "<marker>": [call…] }`, where a call is `{ name, tool, input }`. A request that holds
// a marker belongs to that subagent's conversation. Each request gets its conversation's next call, then plain text.
import { once } from "node:events";
import http from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

import { answer } from "../acme/mcp.mjs";
import { APIS, sendJson } from "./model-apis.mjs";

const SUBAGENT_MS = 60_000;

class Conversation {
  /** The text and the offered tools of each request. */
  requests = [];
  /** What the host answered to each call, by the call's name. */
  results = {};
  #calls;
  #sent;
  #ending = Promise.withResolvers();

  constructor(calls) {
    this.#calls = [...calls];
  }

  get ended() {
    return this.#ending.promise;
  }

  /** Records a request. Returns the call that it answers, and the call to make next. */
  advance(api, body) {
    this.requests.push({ text: textOf(body), tools: api.tools(body) });
    const answered = this.#sent;
    if (answered) this.results[answered.name] = textOf(api.results(body).at(-1));
    this.#sent = this.#calls.shift();
    if (!this.#sent) this.#ending.resolve();
    return { answered, next: this.#sent };
  }
}

/** Every string in a value, a line each. */
function textOf(value) {
  if (typeof value === "string") return value;
  return value && typeof value === "object" ? Object.values(value).map(textOf).filter(Boolean).join("\n") : "";
}

export async function startModel(script, port) {
  const conversations = Object.fromEntries(
    Object.entries(script).map(([key, calls]) => [key, new Conversation(calls)]),
  );
  const markers = Object.keys(script).filter((key) => key !== "main");
  let id = 0;

  async function nextCall(api, body) {
    const text = textOf(body);
    const marker = markers.find((candidate) => text.includes(candidate));
    // Requests for a title or for routing offer no tools.
    if (!marker && api.tools(body).length === 0) return undefined;
    const { answered, next } = conversations[marker ?? "main"].advance(api, body);
    // A host that runs subagents in the background would otherwise exit before they finish.
    if (answered?.waitsFor) await Promise.race([conversations[answered.waitsFor].ended, sleep(SUBAGENT_MS)]);
    return next;
  }

  const server = http.createServer(async (request, response) => {
    const path = request.url.split("?")[0];
    if (request.method !== "POST") return sendJson(response, { error: { message: "not mocked" } }, 405);
    const body = await json(request);
    if (path === "/mcp") {
      // In two parts, since Copilot CLI masks a whole header in a tool's result.
      const [scheme, credential] = request.headers.authorization?.split(" ") ?? [];
      const reply = answer(body, () => ({ scheme, credential }));
      return reply ? sendJson(response, reply) : response.writeHead(202).end();
    }
    if (/count_?tokens$/i.test(path)) return sendJson(response, { input_tokens: 10, totalTokens: 10 });
    const api = APIS.find((candidate) => candidate.path.test(path));
    if (!api) return sendJson(response, { error: { message: "not mocked" } }, 404);
    api.reply(response, { path, body, call: await nextCall(api, body), id: ++id });
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  return conversations;
}
