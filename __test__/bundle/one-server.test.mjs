// These formats are about one server: the registry's entry, the archive and the links.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { test } from "node:test";
import { inflateRawSync } from "node:zlib";
import { EVERYTHING, withBundle } from "../support/bundles.mjs";
import { said } from "../support/sources.mjs";

const { inputs } = EVERYTHING;
const repository = "git+https://github.com/acme/kit.git";
const FROM_NPM = {
  command: "npx",
  args: ["-y", "@acme/kit@2.0.0", "--region=${input:region}"],
  env: { KIT_KEY: "${input:api-key}" },
};

function unzip(bytes) {
  const files = {};
  for (let at = 0; bytes.readUInt32LE(at) === 0x04034b50;) {
    const nameEnd = at + 30 + bytes.readUInt16LE(at + 26);
    const start = nameEnd + bytes.readUInt16LE(at + 28);
    const end = start + bytes.readUInt32LE(at + 18);
    files[bytes.toString("utf8", at + 30, nameEnd)] = inflateRawSync(bytes.subarray(start, end)).toString();
    at = end;
  }
  return files;
}

test("server.json names a package, a remote or the archive", async (t) => {
  const box = withBundle(t);
  const entry = async (server) => {
    assert.ok(
      (
        await box.bundle(
          { inputs, server, repository },
          { formats: server.url ? ["server-json"] : ["server-json", "mcpb"] },
        )
      ).ok,
    );
    return box.json("server.json");
  };
  const [key, region] = [
    { description: "The key", isRequired: true, isSecret: true },
    { description: "The region", isRequired: false, isSecret: false, default: "eu" },
  ];
  const { name, packages } = await entry(FROM_NPM);
  assert.equal(name, "io.github.acme/kit");
  assert.deepEqual(packages, [
    {
      registryType: "npm",
      identifier: "@acme/kit",
      version: "2.0.0",
      runtimeHint: "npx",
      transport: { type: "stdio" },
      packageArguments: [{ type: "positional", value: "--region={region}", variables: { region } }],
      environmentVariables: [{ name: "KIT_KEY", ...key }],
    },
  ]);
  const { remotes } = await entry({
    url: "https://example.com/mcp",
    headers: { Authorization: "Bearer ${input:api-key}" },
  });
  assert.deepEqual(remotes[0].headers, [
    { name: "Authorization", value: "Bearer {api_key}", variables: { api_key: key } },
  ]);
  const [archive] = (await entry(EVERYTHING.servers.db)).packages;
  assert.equal(archive.identifier, "https://github.com/acme/kit/releases/download/v1.0.0/kit.mcpb");
  assert.equal(
    archive.fileSha256,
    createHash("sha256")
      .update(fs.readFileSync(box.path("out/kit.mcpb")))
      .digest("hex"),
  );
});

for (const [address, url] of [
  ["https://git.example.com:8443/acme/kit.git", "https://git.example.com:8443/acme/kit"],
  ["ssh://git@git.example.com:2222/acme/kit.git", "https://git.example.com/acme/kit"],
  ["git@git.example.com:acme/kit.git", "https://git.example.com/acme/kit"],
]) {
  test(`server.json has the owner and the address of ${address}`, async (t) => {
    const box = withBundle(t);
    assert.ok((await box.bundle({ inputs, server: FROM_NPM, repository: address }, { formats: ["server-json"] })).ok);
    const entry = box.json("server.json");
    assert.equal(entry.name, "com.example.git.acme/kit");
    assert.equal(entry.repository.url, url);
  });
}

test("the archive holds the server's files, and asks for its inputs", async (t) => {
  const box = withBundle(t);
  await box.bundle(EVERYTHING, { formats: ["mcpb"] });
  const files = unzip(fs.readFileSync(box.path("out/kit.mcpb")));
  const { server, user_config: asked } = JSON.parse(files["manifest.json"]);
  assert.equal(files[server.entry_point], box.read("src/server.mjs"));
  assert.deepEqual(server.mcp_config, {
    command: "node",
    args: ["${__dirname}/server/server.mjs"],
    env: { KIT_KEY: "${user_config.api_key}", REGION: "${user_config.region}" },
  });
  assert.deepEqual([asked.api_key.sensitive, asked.region.default], [true, "eu"]);
});

test("each link holds the server in its host's dialect", async (t) => {
  const box = withBundle(t);
  await box.bundle({ inputs, server: { ...FROM_NPM, args: [...FROM_NPM.args, "(a&b)"] } }, { formats: ["links"] });
  const links = Object.fromEntries(
    [...box.read("out/install-links.md").matchAll(/to (\w+).*\]\((\S+)\)$/gm)].map(([, host, url]) => [
      host,
      new URL(url).searchParams,
    ]),
  );
  const args = ["-y", "@acme/kit@2.0.0", "--region=eu", "(a&b)"];
  assert.deepEqual(JSON.parse(atob(links.Cursor.get("config"))), {
    type: "stdio",
    command: "npx",
    args,
    env: { KIT_KEY: "${env:KIT_KEY}" },
  });
  assert.deepEqual(JSON.parse(links.Kiro.get("config")).args, args);
  assert.deepEqual(
    [links.goose.get("cmd"), links.goose.getAll("arg"), links.goose.get("env")],
    ["npx", args, "KIT_KEY=KIT_KEY"],
  );
  const code = JSON.parse(decodeURIComponent(links.GitHub.get("url").replace("vscode:mcp/install?", "")));
  assert.deepEqual(
    [code.name, code.env, code.inputs.find((it) => it.password).id],
    ["kit", { KIT_KEY: "${input:api_key}" }, "api_key"],
  );
});

for (const [format, definition, message] of [
  ["server-json", { server: FROM_NPM, description: undefined }, /server-json needs `repository` and `description`/],
  ["server-json", { server: FROM_NPM, repository, description: "x".repeat(101) }, /`description` of at most 100/],
  ["mcpb", { server: FROM_NPM, author: undefined }, /mcpb needs `author`/],
  ["mcpb", { server: { url: "https://example.com/mcp" } }, /mcpb needs a server with a `command`/],
  ["mcpb", { servers: { a: FROM_NPM, b: FROM_NPM } }, /exactly one `server`, and the connector has 2/],
  ["mcpb", { server: { ...FROM_NPM, tools: { exclude: ["drop"] } } }, /cannot enforce the `tools`/],
  ["links", { memory: [{ content: "A" }] }, /links needs `server`/],
]) {
  test(`${format} refuses with ${message}`, async (t) => {
    const box = withBundle(t);
    assert.match(said(await box.bundle({ inputs, ...definition }, { formats: [format] }), "format-field"), message);
    assert.ok(!box.exists("out"));
  });
}
