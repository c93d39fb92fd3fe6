// A click on a button that the page did not answer. What came after it may then have another cause: the press also left
// a field, or came before the button's code.

let press = null;

function noteAnswer() {
  if (press && !press.isOver) press[press.isLeaving ? "leavingWasAnswered" : "wasAnswered"] = true;
}

const pressWatcher = new MutationObserver((records) => {
  // Most fields are drawn in another way once they have lost the focus.
  const isRestyling = ({ type, target }) => type === "attributes" && holds(target, press.field);
  if (!press.isLeaving || !records.every(isRestyling)) noteAnswer();
});
const scriptWatcher = new PerformanceObserver((list) => {
  const isLate = (one) => one.startTime < press.releasedAt && press.releasedAt < one.responseEnd;
  const late = list.getEntries().find((one) => one.initiatorType === "script" && isLate(one));
  if (late && !press.wasAnswered) report("early click", { url: late.name });
});

function beginPress(event) {
  const isButton = (one) => one.matches?.("button, [role=button], input:is([type=button], [type=submit])");
  const button = event.composedPath().find(isButton);
  pressWatcher.disconnect();
  scriptWatcher.disconnect();
  press = button && !button.matches("[popovertarget], [commandfor]") ? { button } : null;
  if (!press) return;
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
    if (press.leavingWasAnswered && !press.wasAnswered) report("idle click");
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
  [XMLHttpRequest.prototype, "send"],
  ...(window.Clipboard ? ["write", "writeText", "readText"] : []).map((name) => [Clipboard.prototype, name]),
  ...["fetch", "open", "alert", "confirm", "prompt"].map((name) => [window, name]),
  ...["setTimeout", "setInterval", "requestAnimationFrame"].map((name) => [window, name]),
]) {
  owner[name] = new Proxy(owner[name], { apply: (...call) => (noteAnswer(), Reflect.apply(...call)) });
}
