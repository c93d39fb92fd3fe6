// Whether an element is painted where a person can get to it. Scrolling is allowed. For covers, see cover.js.

const FAINT = 0.05;
const SCROLLS = /auto|scroll/;
const NO_TEXT = new Set(["script", "style", "noscript", "template", "head", "iframe", "canvas", "video", "audio"]);

// A person sees into a closed shadow root as well.
const { attachShadow } = Element.prototype;
Element.prototype.attachShadow = function (options) {
  const root = attachShadow.call(this, { ...options, mode: "open" });
  watchShadow(root);
  return root;
};

// Chromium works a computed property out anew each time that it is asked.
const styleOf = memo((element) => {
  const style = getComputedStyle(element);
  return new Proxy({}, { get: (known, name) => (known[name] ??= style[name]) });
});

const isInTopLayer = memo((element) => element.matches(":modal, :popover-open"));

function parentOf(node) {
  return node.assignedSlot ?? node.parentElement ?? node.parentNode?.host ?? null;
}

function childrenOf(element) {
  const assigned = element.localName === "slot" ? element.assignedNodes() : [];
  return assigned.length ? assigned : (element.shadowRoot ?? element).childNodes;
}

// Keeps the results of `compute` until the running script ends, which is as long as the page cannot change.
function memo(compute) {
  const results = new Map();
  return (key) => {
    if (!results.size) native.queueMicrotask(() => results.clear());
    if (!results.has(key)) results.set(key, compute(key));
    return results.get(key);
  };
}

// Null where an element has no such part.
const pseudoStyles = Object.fromEntries(
  ["::before", "::after"].map((part) => [
    part,
    memo((element) => [getComputedStyle(element, part)].find((style) => style.content !== "none") ?? null),
  ]),
);

const lineage = memo((element) => (element ? [element, ...lineage(parentOf(element))] : []));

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

const isErased = memo((element) => {
  const style = styleOf(element);
  const clip = /absolute|fixed/.test(style.position) && style.clip.match(/-?[\d.]+/g)?.map(Number);
  return (
    (clip?.length === 4 && (clip[1] - clip[3] <= 1 || clip[2] - clip[0] <= 1)) ||
    /^inset\((([5-9]\d|100)%|[^)]*100%[^)]*)\)|^circle\(0(px|%)?[ )]/.test(style.clipPath) ||
    style.filter.includes("opacity(0)")
  );
});

function rotationOf(style) {
  const [angle, ...axis] = style.rotate.split(" ").reverse();
  const about = axis.length === 3 ? `3d(${axis.reverse()}, ` : `${axis[0]?.toUpperCase() ?? ""}(`;
  return new DOMMatrix(angle === "none" ? "none" : `rotate${about}${angle})`).multiply(new DOMMatrix(style.transform));
}

// The side of a card that faces away. Its turn is its own, and that of the ancestors that share its 3D space.
function facesAway(element) {
  if (styleOf(element).backfaceVisibility !== "hidden") return false;
  let turn = rotationOf(styleOf(element));
  for (const outer of lineage(element).slice(1)) {
    if (styleOf(outer).transformStyle !== "preserve-3d") break;
    turn = rotationOf(styleOf(outer)).multiply(turn);
  }
  return turn.inverse().m33 < 0;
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
    if (opacity < FAINT || isErased(current)) return false;
    if (facesAway(current) && (current === element || style.transformStyle === "flat")) return false;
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
    if (isInTopLayer(current)) break;
  }
  return onPage(across, down, position === "fixed", placed);
}

function clipsViewport(element) {
  const root = document.documentElement;
  return element === root || (element === document.body && styleOf(root).overflow === "visible");
}

const pageFrame = memo(() => {
  const roots = [document.documentElement, document.body ?? document.documentElement];
  const isNarrow = roots.some((root) => /hidden|clip/.test(styleOf(root).overflowX));
  return { width: innerWidth, height: innerHeight, x: scrollX, y: scrollY, isNarrow };
});

function onPage([left, right], [top, bottom], fixed, placed) {
  const { width, height, x, y, isNarrow } = pageFrame();
  if (fixed) return right > 0 && left < width && bottom > 0 && top < height;
  return right + x > 0 && bottom + y > 0 && !((placed || isNarrow) && left >= width);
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
