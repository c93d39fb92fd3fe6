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

const pressWatcher = new MutationObserver((records) => {
  // Most fields are drawn in another way once they have lost the focus.
  const isRestyling = ({ type, target }) => type === "attributes" && holds(target, press.field);
  if (!press.isLeaving || !records.every(isRestyling)) noteAnswer();
});
const scriptWatcher = new PerformanceObserver((list) => {
  const isLate = (one) => one.startTime < press.releasedAt && press.releasedAt < one.responseEnd;
  const isCode = ({ initiatorType: type }) => type === "script" || (press.hasAskedOnFocus && /fetch|xml/.test(type));
  const late = list.getEntries().find((one) => isCode(one) && isLate(one));
  if (late && !press.wasAnswered) report("early click", { url: late.name });
});

function beginPress(event) {
  const isButton = (one) => one.matches?.("button, [role=button], input:is([type=button], [type=submit])");
  const button = event.composedPath().find(isButton);
  pressWatcher.disconnect();
  scriptWatcher.disconnect();
  press = button && !button.matches("[popovertarget], [commandfor]") ? { button } : null;
  if (!press) return;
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
    pressWatcher.disconnect();
    if (!press.wasAnswered) report("idle click", { left: Boolean(press.leavingWasAnswered) });
    press.isOver = true;
  });
}

addEventListener("pointerdown", beginPress, true);
for (const type of ["change", "blur"]) addEventListener(type, beginLeaving, true);
addEventListener("pointerup", () => press && (press.isLeaving = false), true);
addEventListener("mouseup", endPress, true);
for (const type of ["submit", "invalid", "reset"]) addEventListener(type, noteAnswer, true);
window.navigation?.addEventListener("navigate", noteAnswer);
for (const [owner, name] of [
  [WebSocket.prototype, "send"],
  [MessagePort.prototype, "postMessage"],
  [Worker.prototype, "postMessage"],
  [IDBDatabase.prototype, "transaction"],
  ...(window.Clipboard ? ["write", "writeText", "readText"] : []).map((name) => [Clipboard.prototype, name]),
  ...["open", "alert", "confirm", "prompt"].map((name) => [window, name]),
  ...["setTimeout", "setInterval", "requestAnimationFrame"].map((name) => [window, name]),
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

function noteFiring(setAt) {
  if (press?.releasedAt > setAt) press.hasEarlierTimerFired = true;
}
