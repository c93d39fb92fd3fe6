// What a person can see. Scrolling is allowed; whatever no scrolling brings into view is not seen.

const FAINT = 0.05;
const SCROLLS = /auto|scroll/;
const NO_TEXT = new Set(["script", "style", "noscript", "template", "head", "iframe", "canvas", "video", "audio"]);
const styles = new WeakMap();

function styleOf(element) {
  if (!styles.has(element)) styles.set(element, getComputedStyle(element));
  return styles.get(element);
}

function parentOf(node) {
  return node.assignedSlot ?? node.parentElement ?? node.parentNode?.host ?? null;
}

function childrenOf(element) {
  const assigned = element.localName === "slot" ? element.assignedNodes() : [];
  return assigned.length ? assigned : (element.shadowRoot ?? element).childNodes;
}

function lineage(element) {
  const line = [];
  for (let current = element; current; current = parentOf(current)) line.push(current);
  return line;
}

function descendants(root, found = []) {
  for (const child of childrenOf(root)) {
    if (child.nodeType === Node.ELEMENT_NODE && child.localName !== "head") {
      found.push(child);
      descendants(child, found);
    }
  }
  return found;
}

function everything() {
  return document.documentElement ? descendants(document.documentElement, [document.documentElement]) : [];
}

function holds(outer, inner) {
  return lineage(inner).includes(outer);
}

function innermost(elements) {
  const outer = new Set(elements.flatMap((element) => lineage(element).slice(1)));
  return elements.filter((element) => !outer.has(element));
}

function alphaOf(colour) {
  const alpha = /^rgba\(.*,\s*([\d.]+)\)$|\/\s*([\d.]+)\)$/.exec(colour);
  return alpha ? Number(alpha[1] ?? alpha[2]) : 1;
}

function erased(style) {
  const clip = /absolute|fixed/.test(style.position) && style.clip.match(/-?[\d.]+/g)?.map(Number);
  return (
    (clip?.length === 4 && (clip[1] - clip[3] <= 1 || clip[2] - clip[0] <= 1)) ||
    /^inset\((([5-9]\d|100)%|[^)]*100%[^)]*)\)|^circle\(0(px|%)?[ )]/.test(style.clipPath) ||
    style.filter.includes("opacity(0)")
  );
}

// The part of the span [start, end] that a container lets through, along one axis.
function through([start, end], overflow, [low, high], scrolled) {
  if (overflow === "visible") return [start, end];
  if (SCROLLS.test(overflow)) return end + Math.abs(scrolled) > low ? [low, high] : [0, 0];
  return [Math.max(start, low), Math.min(end, high)];
}

function anchors(element, position) {
  const style = styleOf(element);
  if (position !== "absolute" && position !== "fixed") return true;
  return style.transform !== "none" || (position === "absolute" && style.position !== "static");
}

// Whether some of the box survives the opacity and the clipping of `element` and its ancestors.
function reachable(box, element) {
  let across = [box.left, box.right];
  let down = [box.top, box.bottom];
  let position = "static";
  let opacity = 1;
  let placed = false;
  for (const current of lineage(element)) {
    const style = styleOf(current);
    if (style.display === "contents") continue;
    opacity *= Number(style.opacity);
    if (opacity < FAINT || erased(style)) return false;
    if (!anchors(current, position)) continue;
    position = style.position;
    placed ||= position === "absolute" || style.transform !== "none";
    if (style.overflow !== "visible" && style.display !== "inline" && !clipsViewport(current)) {
      const frame = current.getBoundingClientRect();
      const rtl = style.direction === "rtl" && SCROLLS.test(style.overflowX);
      across = through(across, style.overflowX, [frame.left, frame.right], rtl ? Infinity : current.scrollLeft);
      const reversed = style.flexDirection === "column-reverse";
      down = through(down, style.overflowY, [frame.top, frame.bottom], reversed ? Infinity : current.scrollTop);
    }
    if (across[1] - across[0] <= 1 || down[1] - down[0] <= 1) return false;
    if (current.matches(":modal, :popover-open")) break;
  }
  return onPage(across, down, position === "fixed", placed);
}

function clipsViewport(element) {
  const root = document.documentElement;
  return element === root || (element === document.body && styleOf(root).overflow === "visible");
}

function onPage([left, right], [top, bottom], fixed, placed) {
  if (fixed) return right > 0 && left < innerWidth && bottom > 0 && top < innerHeight;
  const roots = [document.documentElement, document.body ?? document.documentElement];
  const bounded = placed || roots.some((root) => /hidden|clip/.test(styleOf(root).overflowX));
  return right + scrollX > 0 && bottom + scrollY > 0 && !(bounded && left >= innerWidth);
}

function rendered(element) {
  const boxed = lineage(element).find((current) => styleOf(current).display !== "contents");
  return Boolean(boxed?.checkVisibility()) && styleOf(element).visibility === "visible";
}

function isShown(element) {
  if (!rendered(element)) return false;
  const box = element.getBoundingClientRect();
  if (box.width > 0 && box.height > 0) {
    // A rule or a thin bar is as good as any box, if it is long enough to see.
    const thin = box.height <= 1 && box.width > 8;
    return reachable(thin ? new DOMRect(box.x, box.y - 1, box.width, 3) : box, element);
  }
  return [...childrenOf(element)].some((child) =>
    child.nodeType === Node.ELEMENT_NODE ? isShown(child) : child.nodeType === Node.TEXT_NODE && boxOfText(child),
  );
}

// The colour of the text is the colour behind it, and nothing else is painted in between.
function blendsIn(element, box) {
  const painted = (one) => styleOf(one).backgroundImage !== "none" || alphaOf(styleOf(one).backgroundColor) > 0;
  const line = lineage(element);
  const backdrop = line.find(painted);
  if (styleOf(element).color !== (backdrop ? styleOf(backdrop).backgroundColor : "rgb(255, 255, 255)")) return false;
  if (backdrop ? styleOf(backdrop).backgroundImage !== "none" : /dark/.test(styleOf(element).colorScheme)) return false;
  const decorated = (one) => ["::before", "::after"].some((part) => getComputedStyle(one, part).content !== "none");
  const stack = document.elementsFromPoint(box.left + box.width / 2, box.top + box.height / 2);
  const layered = stack.length
    ? stack.some((other) => !line.includes(other))
    : line.some((one) => styleOf(one).position !== "static");
  return !layered && !line.some(decorated);
}

function inked(element, box) {
  const style = styleOf(element);
  if (parseFloat(style.fontSize) < 2) return false;
  if (element instanceof SVGElement || style.textShadow !== "none" || parseFloat(style.webkitTextStrokeWidth))
    return true;
  if (alphaOf(style.webkitTextFillColor) >= FAINT) return !blendsIn(element, box);
  return lineage(element).some((current) => styleOf(current).backgroundClip.includes("text"));
}

// Where a text node is drawn, or null if nobody can see it.
function boxOfText(node) {
  const element = parentOf(node);
  if (!node.data.trim() || !rendered(element)) return null;
  if (element.localName === "details" && !element.open) return null;
  if (styleOf(element).contentVisibility === "hidden") return null;
  const range = document.createRange();
  range.selectNodeContents(node);
  const box = range.getBoundingClientRect();
  return inked(element, box) && reachable(box, element) ? box : null;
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
  return typed.some((value) => tidy(value) && fold(text).includes(fold(value)));
}

function generated(element, part) {
  const style = getComputedStyle(element, part);
  const text = /^"(.*?)"( \/ ".*")?$/.exec(style.content)?.[1];
  const seen = text && style.display !== "none" && style.visibility === "visible" && Number(style.opacity) >= FAINT;
  return seen && isShown(element) ? text.replace(/\\a ?/g, "\n").replace(/\\(.)/g, "$1") : "";
}

// The text that a person reads in `root`: as it is written, and as CSS draws it. `typed` is left out of fields.
function visibleText(root, typed = []) {
  const text = { written: "", drawn: "" };
  let previous = null;
  const add = (piece, element) => {
    text.written += piece;
    text.drawn += element ? transformed(piece, element) : piece;
  };
  const addNode = (node) => {
    const box = boxOfText(node);
    if (!box) return node.data.trim() || add(" ");
    if (previous && box.left - previous.right > 1.5) add(" ");
    previous = box;
    add(node.data.replace(/\s+/g, " "), parentOf(node));
  };
  const visit = (element) => {
    const { display } = styleOf(element);
    if (display === "none" || NO_TEXT.has(element.localName)) return;
    if (element.matches("input, textarea, select"))
      return isShown(element) && add(`\n${fieldText(element, typed)}\n`, element);
    if (element.isContentEditable && echoes(element.innerText, typed)) return;
    const gap = element.localName === "br" || !/^(inline|contents|ruby)/.test(display) ? "\n" : "";
    add(gap + generated(element, "::before"), element);
    for (const child of childrenOf(element)) {
      if (child.nodeType === Node.TEXT_NODE) addNode(child);
      else if (child.nodeType === Node.ELEMENT_NODE) visit(child);
    }
    add(generated(element, "::after") + gap, element);
  };
  if (root) visit(root);
  const lines = (all) => all.split("\n").map(tidy).filter(Boolean).join("\n");
  return { written: lines(text.written), drawn: lines(text.drawn) };
}
