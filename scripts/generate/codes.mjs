// Makes the page of codes from src/code.rs.

import { code, table } from "./markdown.mjs";

const TITLES = {
  outcome: "Outcomes",
  "host-limit": "Limits of a host",
  attention: "For your attention",
  failure: "Failures",
  call: "Wrong calls",
  cli: "The command line",
};

export function codesPage({ codes, classes }) {
  const section = ({ class: name, meaning }) => {
    const lines = codes.filter((it) => it.class === name).map((it) => [code(it.code), it.meaning]);
    return `## ${TITLES[name]}\n\n${meaning}\n\n${table(["Code", "Meaning"], ...lines)}`;
  };
  const page = `<!-- Generated from src/code.rs by \`npm run generate\`. Edit that file instead. -->

# Codes

\`\`\`js
// edited.mjs
import { install } from "@agent-connector/core";
import connector from "./agent-connector.config.mjs";

const { changes } = await install(connector, { dryRun: true });
for (const { code, path } of changes) if (code === "edited") console.log(path);
\`\`\`

Every change, check and error has a \`code\`. A code keeps its meaning in every later release, and new ones may be added.
The \`detail\` or \`message\` beside it is for people, and its wording may change.

${classes.map(section).join("\n\n")}
`;
  return { "docs/reference/codes.md": page };
}
