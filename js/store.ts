export { openStore } from "./api/store.js";
