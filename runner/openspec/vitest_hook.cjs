// Loaded into Vitest's processes, to tell what its report does not: where a test found a part of a text.
// A setup file cannot be added from the command line, so this waits for Vitest to publish its `expect`.
const { appendFileSync } = require("node:fs");

const MARGIN = 24;
const MOST_PLACES = 1000;
const { defineProperty } = Object;

function noteFind(assertion, wanted) {
  const { object: whole, negate } = assertion.__flags;
  const test = globalThis.__vitest_worker__.current;
  if (negate || typeof whole !== "string") return;
  const part = wanted instanceof RegExp ? new RegExp(wanted).exec(whole)?.[0] : String(wanted);
  const places = [];
  for (let at = -1; part && places.length < MOST_PLACES && (at = whole.indexOf(part, at + 1)) >= 0; ) {
    places.push(whole.slice(Math.max(0, at - MARGIN), at + part.length + MARGIN));
  }
  const record = [test.file.filepath, test.name, part, places.join("\n")];
  if (places.length) appendFileSync(`${__dirname}/finds`, `${JSON.stringify(record)}\n`);
}

function watch(matchers) {
  for (const name of ["toContain", "toMatch"]) {
    matchers[name] = new Proxy(matchers[name], {
      apply(original, assertion, given) {
        quietly(() => noteFind(assertion, given[0]));
        return original.apply(assertion, given);
      },
    });
  }
}

// Another version of Vitest may be built differently, and its tests must run all the same.
function quietly(action) {
  try {
    action();
  } catch {}
}

Object.defineProperty = function (owner, key, property) {
  if (key === Symbol.for("expect-global")) {
    Object.defineProperty = defineProperty;
    quietly(() => watch(Object.getPrototypeOf(property.value(""))));
  }
  return defineProperty(owner, key, property);
};
