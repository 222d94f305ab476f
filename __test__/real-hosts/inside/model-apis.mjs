// The four model APIs that the hosts speak: how to read a request, and how to answer with text or one tool call.

const DONE = "Done.";

export function sendJson(response, value, status = 200) {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));
}

function sendEvents(response, events, tail = "") {
  const frames = events.map(
    (event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`,
  );
  response.writeHead(200, { "content-type": "text/event-stream" }).end(frames.join("") + tail);
}

const anthropicMessages = {
  path: /\/messages$/,
  tools: (body) => (body.tools ?? []).map((tool) => tool.name),
  results: (body) =>
    body.messages
      .flatMap((message) => message.content)
      .filter((block) => block.type === "tool_result")
      .map((block) => block.content),
  reply(response, { body, call, id }) {
    const block = call
      ? { type: "tool_use", id: `toolu_${id}`, name: call.tool, input: call.input }
      : { type: "text", text: DONE };
    const stop_reason = call ? "tool_use" : "end_turn";
    const usage = { input_tokens: 10, output_tokens: 1 };
    const message = { id: `msg_${id}`, type: "message", role: "assistant", model: body.model, usage };
    if (!body.stream) return sendJson(response, { ...message, content: [block], stop_reason });
    const [start, delta] = call
      ? [
          { ...block, input: {} },
          { type: "input_json_delta", partial_json: JSON.stringify(call.input) },
        ]
      : [
          { type: "text", text: "" },
          { type: "text_delta", text: DONE },
        ];
    sendEvents(response, [
      { type: "message_start", message: { ...message, content: [], stop_reason: null } },
      { type: "content_block_start", index: 0, content_block: start },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason }, usage },
      { type: "message_stop" },
    ]);
  },
};

// A tool in a namespace is called "<namespace>.<name>" here.
const openAiResponses = {
  path: /\/responses$/,
  tools: (body) =>
    (body.tools ?? []).flatMap((tool) =>
      tool.type === "namespace" ? tool.tools.map(({ name }) => `${tool.name}.${name}`) : (tool.name ?? tool.type),
    ),
  results: (body) => body.input.filter((item) => item.type === "function_call_output").map((item) => item.output),
  reply(response, { body, call, id }) {
    const [name, namespace] = call?.tool.split(".").reverse() ?? [];
    const content = call
      ? { type: "function_call", call_id: `call_${id}`, name, namespace, arguments: JSON.stringify(call.input) }
      : { type: "message", role: "assistant", content: [{ type: "output_text", text: DONE, annotations: [] }] };
    const item = { id: `item_${id}`, status: "completed", ...content };
    const usage = { input_tokens: 10, output_tokens: 1, total_tokens: 11 };
    const whole = {
      id: `resp_${id}`,
      object: "response",
      model: body.model,
      status: "completed",
      output: [item],
      usage,
    };
    if (!body.stream) return sendJson(response, whole);
    sendEvents(response, [
      { type: "response.created", response: { ...whole, status: "in_progress", output: [] } },
      { type: "response.output_item.added", output_index: 0, item },
      { type: "response.output_item.done", output_index: 0, item },
      { type: "response.completed", response: whole },
    ]);
  },
};

const openAiChat = {
  path: /\/chat\/completions$/,
  tools: (body) => (body.tools ?? []).map((tool) => tool.function.name),
  results: (body) => body.messages.filter((message) => message.role === "tool").map((message) => message.content),
  reply(response, { body, call, id }) {
    const message = { role: "assistant", content: call ? null : DONE };
    if (call) {
      const invocation = { name: call.tool, arguments: JSON.stringify(call.input) };
      message.tool_calls = [{ index: 0, id: `call_${id}`, type: "function", function: invocation }];
    }
    const finish_reason = call ? "tool_calls" : "stop";
    const usage = { prompt_tokens: 10, completion_tokens: 1, total_tokens: 11 };
    const whole = { id: `chat_${id}`, object: "chat.completion", created: 0, model: body.model };
    if (!body.stream) return sendJson(response, { ...whole, choices: [{ index: 0, message, finish_reason }], usage });
    const chunk = { ...whole, object: "chat.completion.chunk" };
    const chunks = [
      { ...chunk, choices: [{ index: 0, delta: message, finish_reason: null }] },
      { ...chunk, choices: [{ index: 0, delta: {}, finish_reason }], usage },
    ];
    sendEvents(response, chunks, "data: [DONE]\n\n");
  },
};

const gemini = {
  path: /generateContent$/i,
  tools: (body) => (body.tools ?? []).flatMap((tool) => tool.functionDeclarations ?? []).map(({ name }) => name),
  results: (body) =>
    body.contents.flatMap((content) => content.parts).flatMap((part) => part.functionResponse?.response ?? []),
  reply(response, { path, call }) {
    const part = call ? { functionCall: { name: call.tool, args: call.input } } : { text: DONE };
    const whole = {
      candidates: [{ index: 0, content: { role: "model", parts: [part] }, finishReason: "STOP" }],
      usageMetadata: { promptTokenCount: 10, candidatesTokenCount: 1, totalTokenCount: 11 },
    };
    if (path.includes("stream")) sendEvents(response, [whole]);
    else sendJson(response, whole);
  },
};

export const APIS = [anthropicMessages, openAiResponses, openAiChat, gemini];
