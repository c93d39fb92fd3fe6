// Scrolls through the page and the boxes in it, a screen at a time, and back. The runner's side is scrolling.py.

const POPUP = "dialog:modal, :popover-open, [aria-modal=true], [role=menu], [role=listbox]";
const AXES = [
  { side: "top", offset: "scrollTop", size: "clientHeight", extent: "scrollHeight", overflow: "overflowY" },
  { side: "left", offset: "scrollLeft", size: "clientWidth", extent: "scrollWidth", overflow: "overflowX" },
];
let tour = { routes: [], origins: [], wheeled: [], turns: [] };

const observed = new WeakSet();
const { observe } = IntersectionObserver.prototype;
IntersectionObserver.prototype.observe = function (element) {
  observe.call(this, element);
  observed.add(element);
};

// On a map or a chart, the wheel zooms.
function scrollsItself(element) {
  if (!(takesWheel.has(element) || element.onwheel) || SCROLLS.test(styleOf(element).overflowY)) return false;
  const isDrawing = (one) => one.matches("canvas, svg, img") && one.clientHeight > element.clientHeight / 2;
  const parts = descendants(element, [element]);
  return isShown(element) && parts.some(clips) && !parts.some(isDrawing) && Boolean(element.textContent.trim());
}

// Turns the wheel by half the box's height, `way` being 1 or -1. Says whether that moved its text.
async function turnWheel(element, way) {
  const lastText = () => descendants(element).findLast(hasOwnText);
  const state = () => `${element.textContent} ${lastText()?.getBoundingClientRect().top}`;
  const [before, { x, y }] = [state(), centreOf(element.getBoundingClientRect())];
  const turn = { deltaY: (way * element.clientHeight) / 2, clientX: x, clientY: y, bubbles: true, cancelable: true };
  if (element.dispatchEvent(new WheelEvent("wheel", turn))) return false;
  await nextFrame().then(nextFrame);
  return state() !== before;
}

// Whether the element is off the screen, and the page waits for it, or a part around it, to come into view.
function awaitsView(element) {
  const isAwaited = lineage(element).some((one) => observed.has(one) && !one.matches("a"));
  return isAwaited && exposureInViewport(element) === "outside";
}

// Whether something below the screen waits to come into view. A link waits only so that its page is fetched early.
function awaitsScrolling() {
  const waits = (element) => (observed.has(element) && !element.matches("a")) || element.matches("[loading=lazy]");
  return everything().some((element) => waits(element) && element.getBoundingClientRect().top > innerHeight);
}

// Says whether there is anything to scroll. While a menu is open only that is scrolled, since the rest would close it.
function startScrolling() {
  const all = everything();
  const floats = (element) => containersOf(element).found.some((one) => /absolute|fixed/.test(styleOf(one).position));
  const popup = all.findLast((element) => element.matches(POPUP) && isShown(element) && floats(element));
  const page = document.scrollingElement;
  const scrolls = (element, axis) =>
    element === page
      ? !popup && axis.side === "top" && !isLocked(axis.overflow)
      : SCROLLS.test(styleOf(element)[axis.overflow]) && !isField(element) && isShown(element);
  const open = all.filter((element) => !popup || holds(popup, element) || (holds(element, popup) && floats(element)));
  const routes = open
    .flatMap((element) => AXES.map((axis) => ({ element, axis, begun: false })))
    .filter(({ element, axis }) => element[axis.extent] > element[axis.size] + 1 && scrolls(element, axis));
  const moved = new Set(routes.flatMap(({ element }) => lineage(element)));
  const origins = [...moved].map((element) => [element, element.scrollLeft, element.scrollTop]);
  tour = { routes, origins, wheeled: open.filter(scrollsItself), turns: [] };
  return routes.length + tour.wheeled.length > 0;
}

async function wheelOn() {
  for (; tour.wheeled.length; tour.wheeled.shift()) {
    if (!(await turnWheel(tour.wheeled[0], 1))) continue;
    tour.turns.push(tour.wheeled[0]);
    return true;
  }
  return false;
}

function moveOn() {
  for (; tour.routes.length; tour.routes.shift()) {
    const route = tour.routes[0];
    const { element, axis } = route;
    const from = element[axis.offset];
    if (!route.begun) {
      route.begun = true;
      if (element !== document.scrollingElement) element.scrollIntoView({ block: "nearest", behavior: "instant" });
      element.scrollTo({ [axis.side]: -element[axis.extent], behavior: "instant" });
      if (element[axis.offset] !== from) return true;
    }
    const step = Math.max(0.9 * Math.min(element[axis.size], innerHeight), 20);
    element.scrollTo({ [axis.side]: from + step, behavior: "instant" });
    if (Math.abs(element[axis.offset] - from) >= 1) return true;
  }
  return false;
}

// Goes to the next stop: "end" if there is none, or whether the page "changed" there or stayed the "same".
async function scrollOn(horizon) {
  let stirred = false;
  const observer = new MutationObserver(() => (stirred = true));
  observer.observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
  const moved = moveOn();
  // An IntersectionObserver is told after the frame.
  if (moved) await nextFrame().then(nextFrame);
  observer.disconnect();
  if (!moved) return (await wheelOn()) ? "changed" : "end";
  const driven = document.getAnimations().some((animation) => animation.timeline !== document.timeline);
  const shadowed = tour.routes[0] && tour.routes[0].element.getRootNode() !== document;
  return stirred || driven || shadowed || working(horizon) ? "changed" : "same";
}

async function scrollBack() {
  for (const element of tour.turns.reverse()) await turnWheel(element, -1);
  for (const [element, left, top] of tour.origins) element.scrollTo({ left, top, behavior: "instant" });
}
