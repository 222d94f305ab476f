import type * as api from "../../index.js";
import { call } from "./native.js";

export const upsertBlock: typeof api.upsertBlock = (text, block, options = {}) =>
  call("upsertBlock", { text, block, options });

export const removeBlock: typeof api.removeBlock = (text, id) => call("removeBlock", { text, id });

export const listBlocks: typeof api.listBlocks = (text) => call("listBlocks", { text });
