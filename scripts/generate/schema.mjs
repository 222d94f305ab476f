// Makes the JSON Schema of agent-connector.json from the types of a definition, with their comments.

import { parseSync } from "rolldown/utils";
import { commentBefore } from "./functions.mjs";
import { read } from "./markdown.mjs";

const FILES = ["definition", "handlers", "results"];
/** JSON has none of these, so a union loses them. */
const NOT_JSON = ["URL", "Uint8Array", "HookDef"];
const CODE_FIELDS = ["module", "statusline", "actions"];
const KEYWORDS = { TSStringKeyword: "string", TSNumberKeyword: "integer", TSBooleanKeyword: "boolean" };

function declarations() {
  const found = {};
  for (const file of FILES) {
    const text = read(`types/${file}.d.ts`);
    const parsed = parseSync(`${file}.d.ts`, text);
    for (const statement of parsed.program.body) {
      const node = statement.declaration ?? statement;
      for (const member of node.body?.body ?? []) member.comment = commentBefore(member, parsed, text);
      if (node.id) found[node.id.name] = node;
    }
  }
  return found;
}

const object = (properties, required = []) => ({
  type: "object",
  properties,
  ...(required.length > 0 && { required }),
  additionalProperties: false,
});
const oneOrAny = (schemas) => (schemas.length === 1 ? schemas[0] : { anyOf: schemas });
const choices = (schema) => schema.anyOf ?? [schema];
const eachChoice = (schema, change) => oneOrAny(choices(schema).map(change));
const withKeys = ({ properties, required = [] }, keeps) =>
  object(Object.fromEntries(Object.entries(properties).filter(([key]) => keeps(key))), required.filter(keeps));
const joined = (a, b) => object({ ...a.properties, ...b.properties }, [...(a.required ?? []), ...(b.required ?? [])]);

export function schemaFile({ events }) {
  const declared = declarations();

  /** Here and below, `bound` maps the type parameters in scope to their arguments. */
  function membersOf(members, bound, keeps = () => true) {
    const own = members.filter(({ key }) => keeps(key.name));
    const property = ({ key, typeAnnotation, comment }) => [
      key.name,
      { ...(comment && { description: comment }), ...convert(typeAnnotation.typeAnnotation, bound) },
    ];
    return object(
      Object.fromEntries(own.map(property)),
      own.flatMap(({ key, optional }) => (optional ? [] : key.name)),
    );
  }

  /** `keeps` chooses among an interface's keys before they are converted, since some refer to the interface itself. */
  function named(node, bound, keeps = () => true) {
    const name = (node.typeName ?? node.expression).name;
    const [first, second] = node.typeArguments?.params ?? [];
    const keysOf = () => convert(second, bound).enum;
    if (bound[name]) return named(bound[name], {}, keeps);
    if (name === "Pick") return named(first, bound, (key) => keysOf().includes(key));
    if (name === "Omit") return named(first, bound, (key) => !keysOf().includes(key));
    if (name === "Partial") return eachChoice(convert(first, bound), (it) => ({ ...it, required: undefined }));
    if (name === "Record") return { type: "object", additionalProperties: convert(second, bound) };
    if (name === "HostId") return { type: "string" };
    if (name === "HookDefs") return hooks();
    const { body, extends: parents = [], typeAnnotation, typeParameters } = declared[name];
    const given = !body && typeParameters && first ? { [typeParameters.params[0].name.name]: first } : {};
    if (!body) return convert(typeAnnotation, given);
    return parents
      .map((parent) => withKeys(named(parent, {}), keeps))
      .reduce(joined, membersOf(body.body, given, keeps));
  }

  /** In the types, each event has its own kind of hook. In JSON they are all alike. */
  function hooks() {
    const hook = { anyOf: ["CommandHookDef", "ModuleHookDef"].map((name) => named({ typeName: { name } }, {})) };
    const value = { anyOf: [hook, { type: "array", items: hook }] };
    return { type: "object", propertyNames: { enum: events }, additionalProperties: value };
  }

  function convert(node, bound) {
    const inner = (child) => convert(child, bound);
    switch (node.type) {
      case "TSTypeReference":
        return named(node, bound);
      case "TSParenthesizedType":
        return inner(node.typeAnnotation);
      case "TSConditionalType":
        return inner(node.trueType);
      case "TSArrayType":
        return { type: "array", items: inner(node.elementType) };
      case "TSTypeLiteral":
        return membersOf(node.members, bound);
      case "TSLiteralType":
        return { enum: [node.literal.value] };
      case "TSUnknownKeyword":
        return {};
      case "TSUnionType": {
        const all = node.types.filter(({ typeName }) => !NOT_JSON.includes(typeName?.name)).map(inner);
        return all.every((it) => it.enum) ? { enum: all.flatMap((it) => it.enum) } : oneOrAny(all.flatMap(choices));
      }
      case "TSIntersectionType":
        return node.types
          .map(inner)
          .reduce((a, b) => oneOrAny(choices(a).flatMap((one) => choices(b).map((other) => joined(one, other)))));
      default:
        if (!KEYWORDS[node.type]) throw new Error(`The schema has no form for ${node.type}.`);
        return { type: KEYWORDS[node.type] };
    }
  }

  const { properties } = named({ typeName: { name: "ConnectorConfig" } }, {}, (key) => !CODE_FIELDS.includes(key));
  properties.root.description =
    "The folder of the items and of the connector's own files, from this file. Default: this file's folder.";
  // An entry with no text adds to the item that lies in a file.
  for (const { items } of ["commands", "skills", "subagents", "memory"].map((field) => properties[field])) {
    const additions = ["platforms", "syntax", "enforce"].filter((key) => items.properties[key]);
    items.anyOf = [items.required, ...additions.map((key) => ["name", key])].map((required) => ({ required }));
    delete items.required;
  }
  const schema = {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "agent-connector.json",
    allowComments: true,
    allowTrailingCommas: true,
    ...object({ $schema: { type: "string" }, ...properties }),
  };
  return { "schema.json": JSON.stringify(schema) };
}
