// Boxes, and what cuts them off.

const BAND = 100; // pixels
const MOST_BANDS = 30;

function centreOf(box) {
  return new DOMRect(box.left + box.width / 2, box.top + box.height / 2, 0, 0);
}

function overlaps(a, b) {
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}

function encloses(outer, inner) {
  return (
    outer.left - 1 <= inner.left &&
    inner.right <= outer.right + 1 &&
    outer.top - 1 <= inner.top &&
    inner.bottom <= outer.bottom + 1
  );
}

// Of entries that each have a `box`, `near` gives at least those that are level with a given box.
// Without it, a long table would be compared with itself.
function indexByHeight(entries) {
  const [bands, tall] = [new Map(), []];
  const bandsOf = ({ top, bottom }) => {
    const [first, last] = [Math.floor(top / BAND), Math.floor(bottom / BAND)];
    return last - first < MOST_BANDS ? Array.from({ length: last - first + 1 }, (_, at) => first + at) : null;
  };
  for (const entry of entries) {
    const touched = bandsOf(entry.box);
    if (!touched) tall.push(entry);
    for (const band of touched ?? []) (bands.get(band) ?? bands.set(band, []).get(band)).push(entry);
  }
  const near = (box) => {
    const level = bandsOf(box)?.flatMap((band) => bands.get(band) ?? []);
    return level ? [...tall, ...new Set(level)] : entries;
  };
  return { near };
}

// The box, pressed into the frame.
function clamped(box, frame) {
  const x = (value) => Math.min(Math.max(value, frame.left), frame.right);
  const y = (value) => Math.min(Math.max(value, frame.top), frame.bottom);
  return new DOMRect(x(box.left), y(box.top), x(box.right) - x(box.left), y(box.bottom) - y(box.top));
}

function viewportBox() {
  const { clientWidth, clientHeight } = document.scrollingElement ?? document.documentElement;
  return new DOMRect(0, 0, Math.max(clientWidth, 1), Math.max(clientHeight, 1));
}

// The element and those of its ancestors that can clip or scroll it, and whether it is then fixed to the viewport.
const containersOf = memo((element) => {
  const found = [];
  let position = "static";
  for (const current of lineage(element)) {
    const style = styleOf(current);
    if (style.display === "contents" || !anchors(current, position)) continue;
    position = style.position;
    found.push(current);
    if (isInTopLayer(current)) break;
  }
  return { found, fixed: position === "fixed" };
});

function clips(element) {
  const { overflow, display } = styleOf(element);
  return overflow !== "visible" && display !== "inline" && !clipsViewport(element);
}

// Of an inset or a polygon in pixels or percentages.
function boxOfClipPath(element) {
  const [, shape, given] = /^(inset|polygon)\(([-\d.\s,%px]+?)( round .*)?\)$/.exec(styleOf(element).clipPath) ?? [];
  if (!shape) return null;
  const { x, y, width, height } = element.getBoundingClientRect();
  const length = (value, whole) => parseFloat(value) * (value.endsWith("%") ? whole / 100 : 1);
  if (shape === "inset") {
    const [top, right = top, bottom = top, left = right] = given.split(" ");
    const [across, down] = [(value) => length(value, width), (value) => length(value, height)];
    return {
      left: x + across(left),
      right: x + width - across(right),
      top: y + down(top),
      bottom: y + height - down(bottom),
    };
  }
  const points = given.split(", ").map((point) => point.split(" "));
  const [xs, ys] = [points.map(([at]) => x + length(at, width)), points.map(([, at]) => y + length(at, height))];
  return { left: Math.min(...xs), right: Math.max(...xs), top: Math.min(...ys), bottom: Math.max(...ys) };
}

// The frame outside which the element's content is lost. What a scroll bar brings back is not lost.
const clipOf = memo((element) => {
  const clip = { left: -Infinity, right: Infinity, top: -Infinity, bottom: Infinity };
  const narrow = (low, high, frame, margin = 0) => {
    clip[low] = Math.max(clip[low], frame[low]);
    clip[high] = Math.min(clip[high], frame[high] - margin);
  };
  const { found, fixed } = containersOf(element);
  let [across, down] = [true, true];
  for (const current of found) {
    const style = styleOf(current);
    const path = across && down && style.clipPath !== "none" && boxOfClipPath(current);
    if (path)
      for (const sides of [
        ["left", "right"],
        ["top", "bottom"],
      ])
        narrow(...sides, path);
    if (!clips(current)) continue;
    const frame = current.getBoundingClientRect();
    across &&= !SCROLLS.test(style.overflowX) || current.scrollWidth <= current.clientWidth;
    down &&= !SCROLLS.test(style.overflowY) || current.scrollHeight <= current.clientHeight;
    const dotted = style.textOverflow === "ellipsis" && current.scrollWidth > current.clientWidth;
    const dots = dotted ? parseFloat(style.fontSize) + parseFloat(style.paddingRight) : 0;
    if (across && style.overflowX !== "visible") narrow("left", "right", frame, dots);
    if (down && style.overflowY !== "visible") narrow("top", "bottom", frame);
  }
  if (across && (fixed || isLocked("overflowX"))) narrow("left", "right", viewportBox());
  if (down && (fixed || isLocked("overflowY"))) narrow("top", "bottom", viewportBox());
  return clip;
});

function isLocked(axis) {
  const roots = [document.documentElement, document.body].filter((root) => root && clipsViewport(root));
  return roots.some((root) => /hidden|clip/.test(styleOf(root)[axis]));
}

// A line's box is higher than its letters, so only a `share` of its height need be left.
function isCutOff(box, element, share) {
  const left = clamped(box, clipOf(element));
  return box.width - left.width > 2 || left.height < share * Math.min(box.height, 30) + Math.max(box.height - 30, 0);
}
