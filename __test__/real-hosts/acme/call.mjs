// usage: node call.mjs <function> <options as JSON>
// Calls the public API from inside the package, as its own scripts would, and prints the result.
import * as core from "@agent-connector/core";

import connector from "./index.mjs";

const [name, options] = process.argv.slice(2);
console.log(JSON.stringify(await core[name](connector, JSON.parse(options))));
