// Adds the keyboard and the enlarged picture. Without it, all of the page can still be read.
const items = [...document.querySelectorAll("article")];
const links = [...document.querySelectorAll("nav a")];
const viewer = document.querySelector("dialog");
let shown;

// The item with the focus, unless it has been scrolled away: then the first one in view.
function current() {
  const isInView = (item) => item.getBoundingClientRect().bottom > 40 && item.getBoundingClientRect().top < innerHeight;
  const focused = document.activeElement.closest("article");
  return focused && isInView(focused) ? focused : items.find(isInView) ?? items[0];
}

function step(by) {
  const isOnOne = current()?.contains(document.activeElement);
  const item = items[items.indexOf(current()) + (isOnOne ? by : 0)];
  item?.scrollIntoView();
  item?.focus({ preventScroll: true });
}

function enlarge(button) {
  if (!button) return;
  shown = button;
  const parts = [button.firstElementChild, button.nextElementSibling];
  viewer.firstElementChild.replaceChildren(...parts.map((part) => part.cloneNode(true)));
  if (!viewer.open) viewer.showModal();
}

function turn(by) {
  const pictures = [...(viewer.open ? shown.closest("article") : current()).querySelectorAll("figure button")];
  enlarge(viewer.open ? pictures[pictures.indexOf(shown) + by] : pictures.at(by > 0 ? 0 : -1));
}

function toggleLogs() {
  const folds = [...current().querySelectorAll("details")];
  const open = folds.some((fold) => !fold.open);
  for (const fold of folds) fold.open = open;
}

function markCurrent() {
  const at = items.indexOf(current());
  links.forEach((link, index) => (link.ariaCurrent = index === at ? "true" : null));
}

const keys = {
  j: () => (viewer.close(), step(1)),
  k: () => (viewer.close(), step(-1)),
  ArrowRight: () => turn(1),
  ArrowLeft: () => turn(-1),
  o: toggleLogs,
};
addEventListener("keydown", (event) => {
  if (!items.length || !keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  keys[event.key]();
});
addEventListener("click", ({ target }) => (target === viewer ? viewer.close() : enlarge(target.closest(".film button"))));
addEventListener("scroll", markCurrent);
addEventListener("focusin", markCurrent);
