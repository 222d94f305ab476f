import type * as api from "../types/test.js";
import { call } from "./api/native.js";
import { request } from "./api/operations.js";

export { sandbox } from "./test-kit/sandbox.js";
export { simulate } from "./test-kit/simulate.js";

/** No variable and no working directory of this process may change the answer. */
export const explain: typeof api.explain = (connector, options) =>
  call("explain", request({ env: {}, ...options }, connector));
