// Bundles the page into one file, which a browser can open without a server.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";

const script = readFileSync("src/cart.js", "utf8").replaceAll("export ", "");
mkdirSync("dist", { recursive: true });
writeFileSync("dist/index.html", readFileSync("src/index.html", "utf8").replace("/* cart.js */", () => script));
