// Scrolls through the page and the boxes in it, a screen at a time, and back. The runner's side is scrolling.py.

const POPUP = "dialog:modal, :popover-open, [aria-modal=true], [role=menu], [role=listbox]";
const AXES = [
  { side: "top", offset: "scrollTop", size: "clientHeight", extent: "scrollHeight", overflow: "overflowY" },
  { side: "left", offset: "scrollLeft", size: "clientWidth", extent: "scrollWidth", overflow: "overflowX" },
];
let tour = { routes: [], origins: [] };

const observed = new WeakSet();
const { observe } = IntersectionObserver.prototype;
IntersectionObserver.prototype.observe = function (element) {
  observe.call(this, element);
  observed.add(element);
};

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
  const routes = all
    .filter((element) => !popup || holds(popup, element) || (holds(element, popup) && floats(element)))
    .flatMap((element) => AXES.map((axis) => ({ element, axis, begun: false })))
    .filter(({ element, axis }) => element[axis.extent] > element[axis.size] + 1 && scrolls(element, axis));
  const moved = new Set(routes.flatMap(({ element }) => lineage(element)));
  tour = { routes, origins: [...moved].map((element) => [element, element.scrollLeft, element.scrollTop]) };
  return routes.length > 0;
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
  const driven = document.getAnimations().some((animation) => animation.timeline !== document.timeline);
  const shadowed = tour.routes[0] && tour.routes[0].element.getRootNode() !== document;
  return !moved ? "end" : stirred || driven || shadowed || working(horizon) ? "changed" : "same";
}

function scrollBack() {
  for (const [element, left, top] of tour.origins) element.scrollTo({ left, top, behavior: "instant" });
}
