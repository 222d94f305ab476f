// Whatever goes wrong here, the reply is empty and the agent goes on.
// prettier-ignore
async function ask(event, cwd, payload) {
  if (!settings().events.includes(event)) return {};
  try {
    return JSON.parse((await call([event], cwd, asJson(payload))).stdout);
  } catch {
    return {};
  }
}

// A model can nest its input too deeply to be written. The hook is then sent nothing, and its `onError` decides.
// prettier-ignore
function asJson(payload) {
  try {
    return JSON.stringify(payload, (_, value) => (typeof value === "bigint" ? Number(value) : value));
  } catch {
    return "";
  }
}

// The host keeps using the object that it passed in.
// prettier-ignore
function replace(target, input) {
  for (const key of Object.keys(target)) delete target[key];
  Object.assign(target, input);
}

// prettier-ignore
function textOf(parts) {
  return (parts ?? []).filter((part) => part.type === "text").map((part) => part.text).join("\n");
}
