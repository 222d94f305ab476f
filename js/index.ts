export { listBlocks, removeBlock, upsertBlock } from "./api/blocks.js";
export { defineConnector, loadSkill } from "./api/define.js";
export { ConnectorConfigError } from "./api/errors.js";
export { runLifecycle } from "./api/lifecycle.js";

export { detect, doctor, history, hosts, ingest, install, prune, revert, status, uninstall } from "./api/operations.js";
