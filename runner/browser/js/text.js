// The two readings of a text. `sure` is what a person certainly gets. `written` is all that is painted, even where it
// is covered, cut off or too blurred to read.

const ANY_INPUT = Symbol("any input");
const GAP = "…";
const ITEM_BREAK = "\v"; // between the items of a flex or grid box, which may touch
const COLUMN_BREAK = "\n\ufffc\n"; // a character that no phrase has
// Chromium updates every live range at each change of the page, so one is used again.
const range = document.createRange();
const { Segmenter } = Intl;
let words; // Made when it is needed, since that takes longer than loading a small page.

function inked(element, box) {
  const style = styleOf(element);
  if (parseFloat(style.fontSize) < 2 || style.webkitTextSecurity !== "none") return false;
  if (element instanceof SVGElement) {
    return (style.fill !== "none" && alphaOf(style.fill) * style.fillOpacity >= FAINT) || style.stroke !== "none";
  }
  if (style.textShadow !== "none" || parseFloat(style.webkitTextStrokeWidth)) return true;
  if (alphaOf(style.webkitTextFillColor) >= FAINT) return !blendsIn(element, box, INVISIBLE_CONTRAST);
  return lineage(element).some((current) => styleOf(current).backgroundClip.includes("text"));
}

function boxOfRange(node, start = 0, end = node.length) {
  range.setStart(node, start);
  range.setEnd(node, end);
  return range.getBoundingClientRect();
}

// Where a text node is drawn, or null if nobody can see it.
const boxOfText = memo((node) => {
  const element = parentOf(node);
  if (!node.data.trim() || !rendered(element)) return null;
  if (element.localName === "details" && !element.open) return null;
  if (styleOf(element).contentVisibility === "hidden") return null;
  const box = boxOfRange(node);
  return inked(element, box) && reachable(box, element) ? box : null;
});

const paintedTexts = memo(() =>
  indexByHeight(
    everything()
      .filter((element) => !NO_TEXT.has(element.localName))
      .flatMap((element) => [...childrenOf(element)].filter((node) => node.nodeType === Node.TEXT_NODE))
      .map((node) => ({ node, box: boxOfText(node) }))
      .filter(({ box }) => box),
  ),
);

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
  const isFaint = (share = 1) => share * ink * clarityOf(element) < 0.15;
  if (box.height < 5 || isFaint()) return obstacles.add("too small or too faint to read") && GAP;
  if (blendsIn(element, box, LEGIBLE_CONTRAST)) return obstacles.add("nearly the colour of its background") && GAP;
  const layers = layersOver(box, element);
  if (!layers.length && !masksOf(element).length && !isCutOff(box, element, 0.9)) return node.data;
  words ??= new Segmenter(undefined, { granularity: "word" });
  const parts = [...words.segment(node.data)].map(({ segment, index }) => {
    const word = segment.trim() && boxOfRange(node, index, index + segment.length);
    if (!word) return segment;
    if (isFaint(leftByMasks(word, element))) return obstacles.add("faded out") && "\0";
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

function goesOn(box, next) {
  return Math.abs(next.left - box.right) <= 1.5 && next.top < box.bottom && box.top < next.bottom;
}

// `typed` is left out of fields. `sure` and `drawn` (as `text-transform` shows it, and with boxes that touch read as
// one word) are worked out only if `careful`; with a phrase to look `for`, only where one of its words is.
function visibleText(root, { typed = [], careful = false, hovering = false, for: phrase = "" } = {}) {
  const text = { written: "", sure: "", drawn: "" };
  const obstacles = new Set();
  let previous = null;
  let isAtItemBreak = false;
  let breaksDue = ""; // Held back from `drawn`, since the next item may touch the last.
  const wanted = fold(phrase);
  const matters = (piece) => {
    const folded = fold(piece);
    return !wanted || wanted.includes(folded) || wanted.split(" ").some((word) => sharesLetters(folded, word));
  };
  const add = (piece, element, sure = piece) => {
    text.written += piece;
    text.sure += sure;
    const drawn = element ? transformed(sure, element) : sure;
    const body = drawn.replace(/\v+$/, "");
    if (body) [text.drawn, breaksDue] = [text.drawn + breaksDue + body, ""];
    if (body !== drawn) breaksDue = ITEM_BREAK;
  };
  const addNode = (node) => {
    const box = boxOfText(node);
    if (!box) return node.data.trim() || add(" ");
    if (previous && box.left - previous.right > 1.5) add(" ");
    if (isAtItemBreak && previous && goesOn(previous, box)) breaksDue = "";
    isAtItemBreak = false;
    // Nobody reads a phrase on from the foot of one column to the head of the next.
    if (wanted && previous && box.bottom <= previous.top && box.left >= previous.right) add("", null, COLUMN_BREAK);
    previous = box;
    let sure = node.data;
    if (careful && matters(node.data)) {
      const nearby = wanted ? paintedTexts().near(centreOf(box)) : [];
      const isJumbled = nearby.some((other) => isOverprinted({ node, box }, other));
      sure = isJumbled ? obstacles.add("printed over other text") && GAP : legiblePart(node, box, obstacles);
      const isOld = wanted && isOldPrice(parentOf(node), root);
      if (isOld) sure = obstacles.add("struck through, beside another price") && GAP;
    }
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
    // A picture that did not load shows its description instead, or as much of it as fits.
    if (wanted && element.localName === "img" && element.complete && !element.naturalWidth && isShown(element)) {
      if (element.alt && matters(element.alt)) obstacles.add("the description of a picture that did not load");
      text.written += `\n${element.alt}\n`;
    }
    if (element.isContentEditable && echoes(element.innerText, typed)) return;
    const isBlock = element.localName === "br" || !/^(inline|contents|ruby)/.test(display);
    const isItem = isBlock && /flex|grid/.test(styleOf(parentOf(element) ?? element).display);
    const gap = isItem ? ITEM_BREAK : isBlock ? "\n" : "";
    isAtItemBreak ||= isItem;
    addOwn(gap + generated(element, "::before"), element);
    for (const child of childrenOf(element)) {
      if (child.nodeType === Node.TEXT_NODE) addNode(child);
      else if (child.nodeType === Node.ELEMENT_NODE) visit(child);
    }
    addOwn(generated(element, "::after") + gap, element);
    isAtItemBreak ||= isItem;
  };
  if (root) visit(root);
  const lines = (all) => all.split(/[\n\v]/).map(tidy).filter(Boolean).join("\n");
  const [written, sure, drawn] = [text.written, text.sure, text.drawn].map(lines);
  const errors = root && wanted && typed.length ? errorLines(root) : [];
  return { written, sure, drawn, errors, obstacles: [...obstacles] };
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
