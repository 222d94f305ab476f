// Only `tsc` reads this file. It checks that each entry point has every declared export, with its declared type, and no other.

import type * as declaredMain from "../index.js";
import type * as declaredCli from "../types/cli.js";
import type * as declaredStore from "../types/store.js";
import type * as declaredTest from "../types/test.js";
import type * as cli from "./cli.js";
import type * as main from "./index.js";
import type * as store from "./api/store.js";
import type * as test from "./test.js";

type Conforms<Declared, Actual extends Declared & Record<Exclude<keyof Actual, keyof Declared>, never>> = Actual;

export type EntryPoints = [
  Conforms<typeof declaredMain, typeof main>,
  Conforms<typeof declaredCli, typeof cli>,
  Conforms<typeof declaredStore, typeof store>,
  Conforms<typeof declaredTest, typeof test>,
];
