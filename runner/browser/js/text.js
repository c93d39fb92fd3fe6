// The two readings of a text. `sure` is what a person certainly gets. `written` is all that is painted, even where it
// is covered, cut off or too blurred to read.

const ANY_INPUT = Symbol("any input");
const GAP = "…";
const LEAST_CONTRAST = 8; // of 255, in each channel
// Chromium updates every live range at each change of the page, so one is used again.
const range = document.createRange();
const words = new Intl.Segmenter(undefined, { granularity: "word" });

function looksAlike(one, other) {
  const [a, b] = [one, other].map((colour) => /^rgb\((.*)\)$/.exec(colour)?.[1].split(","));
  return a && b ? a.every((part, index) => Math.abs(part - b[index]) < LEAST_CONTRAST) : one === other;
}

function hasBackground(element) {
  return styleOf(element).backgroundImage !== "none" || alphaOf(styleOf(element).backgroundColor) > 0;
}

const backdrops = memo(() =>
  everything()
    .filter((element) => hasBackground(element) || element.matches("img, svg, video, canvas, iframe"))
    .map((element) => ({ element, box: element.getBoundingClientRect() })),
);

// The colour of the text is the colour behind it, and nothing else is painted in between.
function blendsIn(element, box) {
  const line = lineage(element);
  const backdrop = line.find(hasBackground);
  const behind = backdrop ? styleOf(backdrop).backgroundColor : "rgb(255, 255, 255)";
  if (!looksAlike(styleOf(element).color, behind)) return false;
  if (backdrop ? styleOf(backdrop).backgroundImage !== "none" : /dark/.test(styleOf(element).colorScheme)) return false;
  const decorated = (one) => Object.values(pseudoStyles).some((styleOfPart) => styleOfPart(one));
  const stack = document.elementsFromPoint(box.left + box.width / 2, box.top + box.height / 2);
  const layered = stack.length
    ? stack.slice(Math.max(stack.indexOf(element), 0)).some((other) => !line.includes(other))
    : backdrops().some((other) => !line.includes(other.element) && encloses(other.box, centreOf(box)));
  return !layered && !line.some(decorated);
}

function inked(element, box) {
  const style = styleOf(element);
  if (parseFloat(style.fontSize) < 2 || style.webkitTextSecurity !== "none") return false;
  if (element instanceof SVGElement) {
    return (style.fill !== "none" && alphaOf(style.fill) * style.fillOpacity >= FAINT) || style.stroke !== "none";
  }
  if (style.textShadow !== "none" || parseFloat(style.webkitTextStrokeWidth)) return true;
  if (alphaOf(style.webkitTextFillColor) >= FAINT) return !blendsIn(element, box);
  return lineage(element).some((current) => styleOf(current).backgroundClip.includes("text"));
}

function boxOfRange(node, start = 0, end = node.length) {
  range.setStart(node, start);
  range.setEnd(node, end);
  return range.getBoundingClientRect();
}

// Where a text node is drawn, or null if nobody can see it.
function boxOfText(node) {
  const element = parentOf(node);
  if (!node.data.trim() || !rendered(element)) return null;
  if (element.localName === "details" && !element.open) return null;
  if (styleOf(element).contentVisibility === "hidden") return null;
  const box = boxOfRange(node);
  return inked(element, box) && reachable(box, element) ? box : null;
}

// How much of the element's ink is left by opacity and blur, from 0 to 1.
const clarityOf = memo((element) => {
  if (!element) return 1;
  const { opacity, filter } = styleOf(element);
  return blurOf(filter) ? 0 : Number(opacity) * clarityOf(parentOf(element));
});

// The node's text, with a gap for the words that cannot be read. What is in the way is added to `obstacles`.
function legiblePart(node, box, obstacles) {
  const element = parentOf(node);
  const ink = alphaOf(styleOf(element).webkitTextFillColor) || 1; // none: it is drawn by a stroke or a background
  if (box.height < 5 || ink * clarityOf(element) < 0.15) return obstacles.add("too small or too faint to read") && GAP;
  const layers = layersOver(box, element);
  if (!layers.length && !isCutOff(box, element, 0.9)) return node.data;
  const parts = [...words.segment(node.data)].map(({ segment, index }) => {
    const word = segment.trim() && boxOfRange(node, index, index + segment.length);
    if (!word) return segment;
    const covered = layers.some((layer) => covers(layer, centreOf(word), element));
    return covered || isCutOff(word, element, 0.55) ? obstacles.add(covered ? "covered" : "cut off") && "\0" : segment;
  });
  return parts.join("").replace(/\0[\0\s]*/g, `${GAP} `);
}

function transformed(text, element) {
  const how = styleOf(element).textTransform;
  if (how === "capitalize") return text.replace(/(^|\s)\p{L}/gu, (start) => start.toUpperCase());
  return how === "uppercase" ? text.toUpperCase() : how === "lowercase" ? text.toLowerCase() : text;
}

function fieldText(field, typed) {
  if (field.matches("[type=checkbox], [type=radio], [type=range], [type=color], [type=file], [type=image]")) return "";
  if (field.matches("[type=submit], [type=reset], [type=button]")) return buttonValue(field);
  const options =
    field.localName === "select" && (field.multiple || field.size > 1 ? field.options : field.selectedOptions);
  const value = options ? [...options].map((option) => option.label).join("\n") : field.value;
  if (!value) return field.placeholder ?? "";
  return field.type === "password" || echoes(value, typed) ? "" : value;
}

function buttonValue(input) {
  return input.value || { submit: "Submit", reset: "Reset" }[input.type] || "";
}

function echoes(text, typed) {
  return typed === ANY_INPUT || typed.some((value) => tidy(value) && fold(text).includes(fold(value)));
}

function generated(element, part) {
  const style = pseudoStyles[part](element);
  const text = style && /^"(.*?)"( \/ ".*")?$/.exec(style.content)?.[1];
  const seen = text && style.display !== "none" && style.visibility === "visible" && Number(style.opacity) >= FAINT;
  return seen && isShown(element) ? text.replace(/\\a ?/g, "\n").replace(/\\(.)/g, "$1") : "";
}

// Whether the piece has the word, or begins or ends with a part of it that goes on in another element.
function sharesLetters(piece, word) {
  const splits = [...word].map((_, at) => at).slice(1);
  return (
    piece.includes(word) || splits.some((at) => piece.endsWith(word.slice(0, at)) || piece.startsWith(word.slice(at)))
  );
}

// `typed` is left out of fields. `sure` and `drawn` (as `text-transform` shows it) are worked out only if `careful`;
// with a phrase to look `for`, only where one of its words is.
function visibleText(root, { typed = [], careful = false, hovering = false, for: phrase = "" } = {}) {
  const text = { written: "", sure: "", drawn: "" };
  const obstacles = new Set();
  let previous = null;
  const wanted = fold(phrase);
  const matters = (piece) => {
    const folded = fold(piece);
    return !wanted || wanted.includes(folded) || wanted.split(" ").some((word) => sharesLetters(folded, word));
  };
  const add = (piece, element, sure = piece) => {
    text.written += piece;
    text.sure += sure;
    text.drawn += element ? transformed(sure, element) : sure;
  };
  const addNode = (node) => {
    const box = boxOfText(node);
    if (!box) return node.data.trim() || add(" ");
    if (previous && box.left - previous.right > 1.5) add(" ");
    previous = box;
    const sure = careful && matters(node.data) ? legiblePart(node, box, obstacles) : node.data;
    add(node.data.replace(/\s+/g, " "), parentOf(node), sure.replace(/\s+/g, " "));
  };
  const addOwn = (piece, element) => {
    const covered = careful && piece.trim() && matters(piece) && exposureOf(element) !== "shown";
    add(piece, element, covered ? obstacles.add("covered") && `\n${GAP}\n` : piece);
  };
  const visit = (element) => {
    const { display } = styleOf(element);
    if (display === "none" || NO_TEXT.has(element.localName)) return;
    if (hovering && element.title && element.matches(":hover")) add(`\n${element.title}\n`);
    if (element.matches("input, textarea, select")) {
      if (isShown(element)) addOwn(`\n${fieldText(element, typed)}\n`, element);
      return add(`${bubbleOf(element)}\n`);
    }
    if (element.isContentEditable && echoes(element.innerText, typed)) return;
    const gap = element.localName === "br" || !/^(inline|contents|ruby)/.test(display) ? "\n" : "";
    addOwn(gap + generated(element, "::before"), element);
    for (const child of childrenOf(element)) {
      if (child.nodeType === Node.TEXT_NODE) addNode(child);
      else if (child.nodeType === Node.ELEMENT_NODE) visit(child);
    }
    addOwn(generated(element, "::after") + gap, element);
  };
  if (root) visit(root);
  const lines = (all) => all.split("\n").map(tidy).filter(Boolean).join("\n");
  return { written: lines(text.written), sure: lines(text.sure), drawn: lines(text.drawn), obstacles: [...obstacles] };
}

function pageText(options) {
  return visibleText(document.documentElement, options);
}

function sourceText() {
  const skipped = "script, style, noscript, template";
  return everything()
    .filter((element) => !element.matches(skipped) && hasOwnText(element))
    .map((element) => spoken(element))
    .join("\n");
}
