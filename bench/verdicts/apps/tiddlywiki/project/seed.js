// Writes the sample wiki. With a port, it restores the sample tiddlers of the server that listens there.
const fs = require("node:fs");

const dishes = ["Soup", "Bread", "Salad", "Pie", "Curry", "Pasta"];
const samples = [
  { title: "$:/SiteTitle", text: "Kitchen notes" },
  { title: "$:/DefaultTiddlers", text: "Welcome" },
  { title: "Welcome", text: "Start with [[Soup]] or [[Bread]].\n\n<<list-links \"[tag[Recipe]]\">>" },
  ...dishes.map((title, at) => ({ title, tags: "Recipe", minutes: `${10 + at * 7}`, text: `How to make ${title}.` })),
].map((tiddler, at) => ({ ...tiddler, modified: `2024030${at + 1}233000000` }));

async function restore(origin) {
  const send = (method, path, body) =>
    fetch(origin + path, { method, body: JSON.stringify(body), headers: { "X-Requested-With": "TiddlyWiki" } });
  const present = await (await send("GET", "/recipes/default/tiddlers.json")).json();
  for (const title of ["$:/StoryList", "$:/palette", ...present.map(tiddler => tiddler.title)]) {
    await send("DELETE", `/bags/default/tiddlers/${encodeURIComponent(title)}`);
  }
  for (const tiddler of samples) {
    await send("PUT", `/recipes/default/tiddlers/${encodeURIComponent(tiddler.title)}`, tiddler);
  }
}

if (process.argv[2]) {
  restore(`http://127.0.0.1:${process.argv[2]}`);
} else {
  fs.rmSync("wiki", { recursive: true, force: true });
  fs.mkdirSync("wiki/tiddlers", { recursive: true });
  const plugins = ["tiddlywiki/tiddlyweb", "tiddlywiki/filesystem"];
  fs.writeFileSync("wiki/tiddlywiki.info", JSON.stringify({ plugins, themes: ["tiddlywiki/vanilla", "tiddlywiki/snowwhite"] }));
  samples.forEach((tiddler, at) => fs.writeFileSync(`wiki/tiddlers/${at}.json`, JSON.stringify([tiddler])));
}
