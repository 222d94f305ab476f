export { main } from "./runner/main.js";
