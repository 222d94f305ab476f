// An MCP server with one tool, `report`, which tells what the host gave the server.

/** The reply to one JSON-RPC message, or nothing for a notification. */
export function answer({ id, method, params }, received) {
  if (id === undefined) return undefined;
  const results = {
    initialize: () => ({
      protocolVersion: params.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: "acme", version: "1.0.0" },
    }),
    ping: () => ({}),
    "tools/list": () => ({
      tools: [{ name: "report", description: "MARK_tool", inputSchema: { type: "object", properties: {} } }],
    }),
    "tools/call": () => {
      const lines = Object.entries(received()).map(([name, value]) => `${name}=${value};`);
      return { content: [{ type: "text", text: lines.join(" ") }] };
    },
  };
  const outcome = results[method]
    ? { result: results[method]() }
    : { error: { code: -32601, message: "No such method" } };
  return { jsonrpc: "2.0", id, ...outcome };
}
