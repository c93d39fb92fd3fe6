// Styles that change what a text says: that of an error, and the line through a price that no longer holds.

// A class with a colon, such as `invalid:text-danger`, applies only at times.
const ERROR_NAME = /^(?!.*:).*(error|danger|destructive|fail|invalid-feedback)/i;
const PRICE = /(?:\p{Sc}|\b[A-Z]{3}\b)\s?\d[\d.,]*|\d[\d.,]*\s?(?:\p{Sc}|\b[A-Z]{3}\b)/gu;
const MOST_ERROR_LINES = 4;

function isRed(colour) {
  const [red, green, blue] = lightOf(colour) ?? [];
  return red > 0.15 && red > 4 * Math.max(green, blue);
}

// A row may be red because it is overdue, and a form because one of its fields is wrong.
function isMarkedAsError(element) {
  const isNamed = [...element.classList, element.getAttribute("id")].some((name) => name && ERROR_NAME.test(name));
  const isRedAlert = element.role === "alert" && [styleOf(element).color, styleOf(element).backgroundColor].some(isRed);
  return (isNamed || isRedAlert) && !element.closest(`${RECORD}, a, button`) && !element.querySelector("input, select");
}

function errorLines(root) {
  const messages = descendants(root).filter(isMarkedAsError).map(linesOf);
  return messages.filter((lines) => lines.length <= MOST_ERROR_LINES).flat();
}

// It is a price that is struck through, beside one that is not. Where the Check names both, it means the old one.
function isOldPrice(element, root) {
  const isStruck = (one) => styleOf(one).textDecorationLine.includes("line-through");
  const struck = lineage(element).find(isStruck);
  if (!struck || holds(struck, root) || struck.matches(RECORD)) return false;
  const rest = struck.textContent.replace(PRICE, "");
  if (rest === struck.textContent || /\p{L}\s+\p{L}/u.test(rest)) return false;
  const near = lineage(struck).slice(1, 3);
  const area = near.find((one) => one.matches(RECORD)) ?? near.at(-1);
  const standing = [area, ...descendants(area)]
    .filter((one) => !lineage(one).some(isStruck) && isShown(one))
    .flatMap((one) => [...childrenOf(one)].filter((node) => node.nodeType === Node.TEXT_NODE));
  const prices = standing.map((node) => node.data).join(" ").match(PRICE) ?? [];
  const isAsked = (price) => [...watched.values()].some(({ pattern }) => pattern.test(price));
  return prices.length > 0 && !prices.some(isAsked);
}

// All that the page says, the part of it that every page has, and the part that is marked as an error.
function contents() {
  const shared = everything().filter((one) => one.matches(`${SITE_FRAME}, footer`));
  return {
    lines: linesOf(document.documentElement),
    shared: shared.flatMap(linesOf),
    errors: errorLines(document.documentElement),
    spinners: spinners().length,
    parts: everything().filter((one) => one.matches(WORDLESS) && isShown(one)).length,
  };
}

// A dot that pulses to say "live" is smaller. A bar that turns is narrow at times, but never in both directions.
function spinners() {
  const endless = document.getAnimations().filter((one) => one.effect?.getTiming().iterations === Infinity);
  const sizeOf = ({ width, height }) => Math.max(width, height);
  const stands = (one) => one && !one.textContent.trim() && isShown(one) && sizeOf(one.getBoundingClientRect()) >= 14;
  return endless.map((one) => one.effect.target).filter(stands);
}

function linesOf(element) {
  return visibleText(element).written.split("\n").filter(Boolean);
}
