import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { listBlocks, removeBlock, upsertBlock } from "@agent-connector/core";
import { prettify } from "../support/index.mjs";

const id = "acme/memory";
const upsert = (text, content, options) => upsertBlock(text, { id, content }, options);

test("a block is created, skipped, updated and removed", () => {
  const original = "\uFEFF# Mine\r\nlast line";
  const created = upsert(original, "Costs $& and $$.");
  assert.equal(created.action, "create");
  assert.deepEqual(upsert(created.text, "Costs $& and $$."), { text: created.text, action: "skip" });

  const between = created.text.split("\r\n").slice(4, -1).join("\n");
  const hash = createHash("sha256").update(between).digest("hex").slice(0, 12);
  assert.deepEqual(listBlocks(created.text), [{ id, content: "Costs $& and $$.", hash, edited: false }]);

  const updated = upsert(created.text, "New");
  assert.equal(updated.action, "update");
  assert.deepEqual(removeBlock(updated.text, id), { text: original, action: "remove" });
  assert.deepEqual(removeBlock(original, id), { text: original, action: "skip" });
});

test("an edited block, or an edited copy of it, is left unless forced", () => {
  const intact = upsert("", "Ours").text;
  const edited = intact.replace("Ours", "Mine");
  for (const text of [edited, `${intact}\n${edited}`]) {
    assert.equal(listBlocks(text).at(-1).edited, true);
    assert.deepEqual(upsert(text, "Ours"), { text, action: "warn" });
    assert.deepEqual(upsert(text, "Ours", { force: true }), { text: intact, action: "update" });
  }
});

test("a wrong call is refused with its cause", () => {
  assert.throws(() => upsert("", "agent-connector:end"), { code: "invalid-option", message: /agent-connector:end/ });
  assert.throws(() => upsertBlock("", { id: "a --> b", content: "" }), { code: "invalid-option", message: /id/ });
  assert.throws(() => upsert("", "a", { forse: true }), { code: "invalid-option", message: /forse/ });
  assert.throws(() => listBlocks(1), { code: "invalid-option", message: /text/ });
  const conflict = `<<<<<<< HEAD\n${upsert("", "a").text}=======\n>>>>>>> theirs\n`;
  assert.throws(() => removeBlock(conflict, id), { code: "unparsable", message: /line 1.*merge conflict/ });
});

const fence = (language, code) => `~~~${language}\n${code}\n~~~`;
const REFORMATTED = [
  "<p>Only a blank line is added, after</p>\n\n- this list",
  "Use *acme* and __only__ ***acme***.\n* one\n* two\n    + nested\n\n    + loose",
  "Title\n=====\n## Closed ##\n\n\n\n***\ntrailing  \nbreak\\\nand   spaces ",
  "1) a\n1) b\n7) c\n\n- [x] done\n- [ ] to do\n\n* another list",
  "a | b\n:-|-:\n`x` | y \\| z\n1 | 2 | 3\n| short",
  "a_b * c + snake_case_ $5 and $6 <b>x</b> \\# &amp; [[w]] {{args}} ~x~ 2*3*4 _private __init__.py **/*.ts",
  ">quote\nlazy\n>* item",
  "[a](<http://a> 'title') <http://b> ![i](c.png) [r][Ref]\n\n[Ref]:   <http://r>  (title)\n[^1]: note",
  "<details>\n<summary>More</summary>\n\n* a\n</details>\n<!-- a   comment -->\ntext",
  "- step\n  ```sh\n  ls   -l\n  ```\n\n      indented",
  `${"A long line that a setting would wrap. ".repeat(6)}\n中文 text 中文`,
  fence("js", "import {a} from 'a'\nconst f = x=>({'k':.50, s:'it\\'s', t:`a ${ x }`}) // note\nif(a){b()}"),
  fence("ts", `interface A {a:string\nb?:number}\ncall(${"argument, ".repeat(12)}last)`),
  fence("json", '{"a":[1,2],\n"b":{}}'),
  fence("yaml", "a:   'x' # note\nb:\n- {c: 1}"),
  fence("css", "a{color:red;margin:0 .5em}"),
  fence("md", "* a\n* *b*"),
  "```sh\nnever closed",
];

test("a pass of Prettier is not an edit, and a new word after it is", async () => {
  const settings = [{}, { proseWrap: "always", tabWidth: 4, singleQuote: true, semi: false, endOfLine: "crlf" }];
  for (const content of REFORMATTED) {
    for (const options of settings) {
      const text = await prettify("AGENTS.md", upsert("# Mine\n", content).text, options);
      assert.equal(upsert(text, content).action, "skip", text);
      const edited = text.replace("<!-- agent-connector:end", "mine\n$&");
      assert.equal(upsert(edited, content).action, "warn", edited);
    }
  }
});
