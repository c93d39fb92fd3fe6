// What can be said of an element, or of the page.

const BUSY = /^(loading|please wait|fetching)\b.{0,30}$/i;
const WORDLESS = "img, svg, canvas, video, iframe, embed, input, button, textarea";

function isDisabled(element) {
  const control = element.control ?? lineage(element).find(isControl) ?? element;
  return control.matches(":disabled") || lineage(control).some((one) => one.matches("[aria-disabled=true], [inert]"));
}

// Only a style keeps clicks from it. A dialog may do that to the whole page, which says nothing of one button.
function ignoresPointer(element) {
  const control = lineage(element).find(isControl) ?? element;
  const isOff = (one) => styleOf(one).pointerEvents === "none";
  return !isField(control) && !isOff(document.body) && descendants(control, [control]).every(isOff);
}

// It is past the edge of a page whose scrolling is switched off. A script could still scroll to it.
function isOutOfReach(element) {
  const box = element.getBoundingClientRect();
  const isOnPage = contentScrollers(element)[0] === document && !element.matches(STYLED_OVER);
  return isOnPage && window === top && box.height > 0 && isLocked("overflowY") && box.top >= innerHeight;
}

function isBehindDialog(element) {
  return Boolean(document.querySelector("dialog:modal")) && !lineage(element).some((one) => one.matches(":modal"));
}

// Null for an element that is neither checked nor unchecked.
function isChecked(element) {
  const control = element.control ?? element;
  if (control.matches("input[type=checkbox], input[type=radio]")) return control.checked;
  if (control.localName === "option") return control.selected;
  const states = ["aria-checked", "aria-pressed", "aria-selected"].map((name) => control.getAttribute(name));
  const state = states.find((value) => value !== null);
  return state === undefined ? null : state === "true";
}

// A button or a link that has a box and a name but paints nothing, as when its icon is missing.
// One that is laid over a card is drawn by that card.
function isUndrawn(element) {
  if (!/^(button|link)$/.test(roleOf(element)) || styleOf(element).position === "absolute") return false;
  const paints = (part) => {
    const style = styleOf(part);
    const sides = ["Top", "Right", "Bottom", "Left"];
    return (
      [...childrenOf(part)].some((node) => node.nodeType === Node.TEXT_NODE && boxOfText(node)) ||
      Object.values(pseudoStyles).some((styleOfPart) => styleOfPart(part)) ||
      (isShown(part) && (part.matches("img, svg, canvas, video, object, input, summary") || hasBackground(part))) ||
      style.boxShadow !== "none" ||
      sides.some((side) => parseFloat(style[`border${side}Width`]) && alphaOf(style[`border${side}Color`]))
    );
  };
  return !paints(element) && !descendants(element).some(paints);
}

function overflows(element) {
  const box = element.getBoundingClientRect();
  const spills = element.scrollWidth > element.clientWidth + 1 && !SCROLLS.test(styleOf(element).overflowX);
  return box.left < -1 || box.right > document.documentElement.clientWidth + 1 || (element.clientWidth > 0 && spills);
}

// The style as it was computed, and the expected value as the browser would compute it, so that "red" is found.
function styleFacts(element, { name, expected }) {
  const property = name.startsWith("--") ? name : name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  const value = getComputedStyle(element).getPropertyValue(property).trim();
  if (!value) return property.startsWith("--") ? [""] : null;
  const pen = new OffscreenCanvas(1, 1).getContext("2d");
  const paint = (colour) => CSS.supports("color", colour) && ((pen.fillStyle = colour), pen.fillStyle);
  const weights = { bold: "700", normal: "400" };
  const same =
    expected &&
    (paint(value) ? paint(value) === paint(expected) : property === "font-weight" && weights[expected] === value);
  return same ? [value, expected] : [value];
}

function valueOf(element) {
  if (element.localName === "select") {
    const shown = [...element.selectedOptions].map((option) => option.label).join(", ");
    // To a person, a code that is the label of another option means that option.
    const misleads = [...element.options].some((one) => !one.selected && fold(one.label) === fold(element.value));
    return misleads ? [shown] : [shown, element.value];
  }
  if (isField(element) || element.matches("output, progress, meter")) return [String(element.value)];
  const spokenValue = element.getAttribute("aria-valuetext") ?? element.getAttribute("aria-valuenow");
  return [spokenValue ?? visibleText(element).written];
}

const FACTS = {
  none: () => null,
  text: (element, options) => visibleText(element, { ...options, careful: true }),
  exposure: (element) => ({
    exposure: isUndrawn(element) ? "undrawn" : exposureOf(element),
    message: isNotice(element),
  }),
  value: valueOf,
  attribute: (element, { name }) => (element.hasAttribute(name) ? [element.getAttribute(name)] : []),
  style: styleFacts,
  disabled: (element) => isDisabled(element) || (ignoresPointer(element) ? null : false),
  checked: isChecked,
  focused: (element) => element.matches(":focus") || Boolean(element.shadowRoot?.activeElement),
  invalid: (element) => element.matches(":invalid, [aria-invalid=true]"),
  viewport: exposureInViewport,
  overflows,
  control: (element) => ({
    tag: element.localName,
    role: roleOf(element),
    type: element.type ?? "",
    disabled: isDisabled(element),
    readonly: Boolean(element.readOnly),
    has_picker: element.hasAttribute("aria-haspopup") || /date|time|pick|calendar/i.test(element.className),
    behind_dialog: isBehindDialog(element),
    out_of_reach: isOutOfReach(element),
    awaits_view: awaitsView(element),
    may_be_veiled: isField(element) && veilOver(element) !== null,
    takes_keys: element.isContentEditable || element.matches("input, textarea"),
    is_empty: !(element.value ?? element.textContent),
    has_stand_in: Boolean(standInOf(element)),
    checked: isChecked(element),
    options: element.localName === "select" ? [...element.options].map(({ label, value }) => [tidy(label), value]) : [],
  }),
};

function read(target, purpose, fact, options) {
  const { found, concealed, loose, reworded, unscoped } = find(target, purpose);
  const elements = fact === "control" && found.length > 1 ? choose(target, purpose) : found;
  return {
    facts: elements.map((element) => FACTS[fact](element, options)),
    sketches: elements.slice(0, 5).map((element) => ({ ...sketch(element), beside: besideText(element) })),
    choice: found.length > 1 && elements.length === 1 ? basisOfChoice(elements[0], found) : {},
    concealed: concealed.length > 0,
    loose,
    reworded: Boolean(reworded),
    unscoped: Boolean(unscoped),
  };
}

function besideText(element) {
  const record = parentOf(element)?.closest(RECORD);
  return record ? tidy(spoken(record)).slice(0, 2000) : "";
}

// "blank", "busy" while it shows little but a sign of loading, or "ready".
function condition() {
  const lines = linesOf(document.documentElement);
  const all = everything();
  const shown = (selector) => all.filter((element) => element.matches(selector) && isShown(element));
  const spinning = (element) => !element.hasAttribute("aria-valuenow") && !element.hasAttribute("value");
  if (lines.some((line) => BUSY.test(line) && /^\S+$|\.\.\.$/.test(line))) return "busy";
  if (shown("[aria-busy=true], [role=progressbar], progress").some(spinning)) return "busy";
  return lines.length || shown(WORDLESS).length ? "ready" : "blank";
}

// A skeleton or a spinner: a box that holds nothing, and is a row, moves for ever, or is named as one.
function hasPlaceholders() {
  const endless = document.getAnimations().filter((one) => one.effect?.getTiming().iterations === Infinity);
  const stands = (element) =>
    element.matches(RECORD) ||
    endless.some((one) => one.effect.target === element) ||
    /skeleton|shimmer/i.test(element.getAttribute("class"));
  return everything().some((one) => stands(one) && !one.textContent.trim() && isShown(one));
}

function widths() {
  const root = document.scrollingElement ?? document.documentElement;
  const locked = [document.documentElement, document.body].some(
    (element) => element && clipsViewport(element) && /hidden|clip/.test(styleOf(element).overflowX),
  );
  return { content: locked ? root.clientWidth : root.scrollWidth, viewport: root.clientWidth, pane: paneWidth(root) };
}

// Where a pane fills the screen and scrolls in the page's stead, the width of what it holds, if that does not fit.
function paneWidth(root) {
  if (root.scrollHeight > root.clientHeight + 1) return 0;
  const fills = (one) => one.clientWidth >= 0.9 * root.clientWidth && one.clientHeight >= 0.7 * root.clientHeight;
  const scrolls = (one) => one.scrollWidth > one.clientWidth + 1 && SCROLLS.test(styleOf(one).overflowX);
  return everything().find((one) => fills(one) && scrolls(one) && isShown(one))?.scrollWidth ?? 0;
}

// What tells one page from another: its text, and how many things without text it has.
function outline() {
  const parts = everything().filter((element) => element.matches(WORDLESS) && isShown(element));
  return { text: pageText().written, parts: parts.length };
}
