import type { HostInfo } from "../../../index.js";
import { hosts } from "../../api/operations.js";
import { SURFACES } from "../../generated/surfaces.js";
import { paint, paragraphs, table } from "../terminal.js";
import { usageError, type Verb } from "../verb.js";

export default {
  operands: ["[id]"],
  flags: {},
  async run(call) {
    const all = hosts();
    const [wanted] = call.operands;
    if (wanted === undefined) {
      call.show(all, () => overview(all));
      return 0;
    }
    const host = all.find(({ id, aliases }) => id === wanted || aliases.includes(wanted));
    if (!host) throw usageError(`Unknown host "${wanted}". \`${call.program} hosts\` lists them.`);
    call.show(host, () => details(host));
    return 0;
  },
} satisfies Verb;

function overview(all: HostInfo[]): string[] {
  const rows = all.map(({ id, surfaces }) => [
    id,
    ...SURFACES.map(({ surface }) => surfaces[surface]?.scopes.map((scope) => scope[0]).join(" ") ?? ""),
  ]);
  return [
    ...table(["host", ...SURFACES.map(({ surface }) => surface)], rows),
    paint("dim", "p project scope  u user scope"),
  ];
}

function details({ name, aliases, surfaces }: HostInfo): string[] {
  const rows = Object.entries(surfaces).map(([surface, { paths, evidence }]) => [
    surface,
    paths.project ?? "",
    paths.user ?? "",
    evidence,
  ]);
  const title = paint("bold", name) + (aliases.length > 0 ? ` (also: ${aliases.join(", ")})` : "");
  return paragraphs([title], table(["surface", "project", "user", "evidence"], rows));
}
