// Generated from the Rust library by `npm run generate`. Do not edit.

/** The surfaces are in the order of installation. */
export const SURFACES = [
  { surface: "mcp", field: "servers", form: "entry" },
  { surface: "commands", field: "commands", form: "text" },
  { surface: "skills", field: "skills", form: "text" },
  { surface: "subagents", field: "subagents", form: "text" },
  { surface: "hooks", field: "hooks", form: "handler" },
  { surface: "statusline", field: "statusline", form: "handler" },
  { surface: "actions", field: "actions", form: "handler" },
  { surface: "memory", field: "memory", form: "text" },
] as const;
