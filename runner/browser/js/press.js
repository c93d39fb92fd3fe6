// A click on a button that the page did not answer. What came after it may then have another cause: the press also left
// a field, the pointer's arrival or an earlier timer did it, or the press came before the button's code.

let press = null;

function noteAnswer() {
  if (press && !press.isOver) press[press.isLeaving ? "leavingWasAnswered" : "wasAnswered"] = true;
}

// What a button asks for on getting the focus may be its code, and is no answer to the click.
function noteRequest() {
  if (press && /^focus(in)?$/.test(window.event?.type)) press.hasAskedOnFocus = true;
  else noteAnswer();
}

// A ripple or a pressed look: empty elements that come and go in the button, and its styles, if they end as they began.
function isDecoration({ type, target, attributeName, addedNodes, removedNodes }) {
  const isEmpty = (node) => node.nodeType === Node.ELEMENT_NODE && !node.textContent && !node.matches(WORDLESS);
  if (!press.button.contains(target)) return false;
  if (type === "attributes") return attributeName === "class" || attributeName === "style";
  return type === "childList" && [...addedNodes, ...removedNodes].every(isEmpty);
}

function looksOf(parts) {
  const styles = (one) => (one.getAttribute("style") ?? "").replace(/--[^;]*;?/g, "").trim();
  return parts.map((one) => `${one.isConnected} ${[...one.classList]} ${styles(one)}`).join();
}

function noteChanges(all) {
  const records = all.filter((record) => !isDecoration(record));
  if (records.length < all.length && !press.isOver) {
    press.decorations += 1;
    press.isDecoratedByClick ||= press.isClicked && !press.endedAt;
  }
  // Most fields are drawn in another way once they have lost the focus.
  const isRestyling = ({ type, target }) => type === "attributes" && holds(target, press.field);
  if (records.length && !(press.isLeaving && records.every(isRestyling))) noteAnswer();
}

const pressWatcher = new MutationObserver(noteChanges);
const scriptWatcher = new PerformanceObserver((list) => {
  const isLate = (one) => one.startTime < press.releasedAt && press.releasedAt < one.responseEnd;
  const isCode = ({ initiatorType: type }) => type === "script" || (press.hasAskedOnFocus && /fetch|xml/.test(type));
  const late = list.getEntries().find((one) => isCode(one) && isLate(one));
  if (late && !press.wasAnswered && !press.timers.size) report("early click", { url: late.name });
});

function beginPress(event) {
  const isButton = (one) => one.matches?.("button, [role=button], input:is([type=button], [type=submit])");
  const button = event.composedPath().find(isButton);
  pressWatcher.disconnect();
  scriptWatcher.disconnect();
  press = null;
  if (!button || button.matches("[popovertarget], [commandfor]")) return;
  const parts = [button, ...button.querySelectorAll("*")];
  press = { button, parts, looks: looksOf(parts), timers: new Set(), decorations: 0 };
  if (watched.size) inspectNow(); // What the pointer's arrival has shown is told before the click.
  for (const root of [document, ...shadowRoots]) pressWatcher.observe(root, CHANGES);
  scriptWatcher.observe({ type: "resource" });
}

function beginLeaving(event) {
  const field = event.composedPath()[0];
  if (press && !press.releasedAt && field.localName && isField(field)) Object.assign(press, { field, isLeaving: true });
}

function endPress(event) {
  if (!press || press.releasedAt) return;
  // The field's message has pushed the button away from under the pointer, so nothing shows that the button is dead.
  if (!event.composedPath().includes(press.button)) press.wasAnswered = true;
  const ending = Object.assign(press, { isLeaving: false, releasedAt: native.now() });
  native.setTimeout(() => {
    if (press !== ending) return;
    press.endedAt = native.now();
    concludePress();
  });
}

// A timer that the press set is an answer, until it has turned out only to clear a decoration away.
function concludePress() {
  press.isOver = true;
  if (press.timers.size && press.decorations && !press.wasAnswered) return;
  pressWatcher.disconnect();
  press.wasAnswered ||= press.timers.size > 0 || looksOf(press.parts) !== press.looks;
  const ago = native.now() - press.endedAt;
  if (!press.wasAnswered) report("idle click", { left: Boolean(press.leavingWasAnswered), ago });
}

function noteTimer(id, repeats) {
  if (press && !press.isOver && !press.isLeaving && !repeats) press.timers.add(id);
  else noteAnswer();
}

addEventListener("pointerdown", beginPress, true);
for (const type of ["change", "blur"]) addEventListener(type, beginLeaving, true);
addEventListener("pointerup", () => press && (press.isLeaving = false), true);
addEventListener("mouseup", endPress, true);
addEventListener("click", () => press && (press.isClicked = true), true);
for (const type of ["submit", "invalid", "reset"]) addEventListener(type, noteAnswer, true);
window.navigation?.addEventListener("navigate", noteAnswer);
for (const [owner, name] of [
  [WebSocket.prototype, "send"],
  [MessagePort.prototype, "postMessage"],
  [Worker.prototype, "postMessage"],
  [IDBDatabase.prototype, "transaction"],
  ...(window.Clipboard ? ["write", "writeText", "readText"] : []).map((name) => [Clipboard.prototype, name]),
  ...["open", "alert", "confirm", "prompt"].map((name) => [window, name]),
  [window, "requestAnimationFrame"],
]) {
  owner[name] = new Proxy(owner[name], { apply: (...call) => (noteAnswer(), Reflect.apply(...call)) });
}
for (const [owner, name] of [
  [window, "fetch"],
  [XMLHttpRequest.prototype, "send"],
]) {
  owner[name] = new Proxy(owner[name], { apply: (...call) => (noteRequest(), Reflect.apply(...call)) });
}

// Whether a timer that was set before the last press has fired since.
function hasEarlierTimerFired() {
  return Boolean(press?.hasEarlierTimerFired);
}

function noteFiring(setAt, id) {
  if (!press?.timers.delete(id)) {
    if (press?.releasedAt > setAt) press.hasEarlierTimerFired = true;
    return;
  }
  const [own, { decorations }] = [press, press];
  own.isOver = false;
  native.queueMicrotask(() => {
    if (press !== own) return;
    noteChanges(pressWatcher.takeRecords());
    if (own.decorations === decorations) own.wasAnswered = true;
    if (own.endedAt) concludePress();
  });
}

// Whether the last click, which was not answered, had no listener but one that drew a decoration.
function wasUnhandled() {
  if (!press || press.wasAnswered || isDisabled(press.button) || press.button.closest("a[href], label")) return false;
  // React listens at its root for every element, and gives an `onclick` to those that have a handler.
  const isReactRoot = (one) => Object.keys(one).some((key) => key.startsWith("__reactContainer"));
  const listenersOf = (one) => (isReactRoot(one) ? 0 : (clickListeners.get(one) ?? 0)) + Boolean(one.onclick);
  const path = [...press.parts.slice(1), ...lineage(press.button), document, window];
  return path.reduce((sum, one) => sum + listenersOf(one), 0) <= Number(Boolean(press.isDecoratedByClick));
}
