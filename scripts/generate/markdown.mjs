export const code = (text) => (text ? `\`${text}\`` : "");

export function table(head, ...lines) {
  return [head, head.map(() => "---"), ...lines].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
