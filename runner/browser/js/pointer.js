// What a person's pointer meets, where Playwright's input would get past it.

// What lies over the whole of a field and takes its clicks, such as a backdrop or a loading pane. Null if nothing does,
// and undefined if the field is off the screen. A list of suggestions is no such thing: it gives way to the next field.
function veilOver(field) {
  const box = field.getBoundingClientRect();
  const centre = centreOf(box);
  if (!encloses(viewportBox(), centre)) return undefined;
  const stack = field.getRootNode().elementsFromPoint(centre.x, centre.y);
  const above = stack.slice(0, Math.max(stack.indexOf(field), 0));
  const isChoice = (one) => isControl(one) || (isClickable(one) && !/absolute|fixed/.test(styleOf(one).position));
  if (above.some((one) => isChoice(one) || one.closest("label")?.control === field)) return null;
  return above.find((one) => encloses(one.getBoundingClientRect(), box)) ?? null;
}

// "focused", "veiled" or "clear", once the field has been scrolled to.
function accessTo(field) {
  if (field.matches(":focus")) return "focused";
  if (veilOver(field) === undefined) field.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
  if (veilOver(field)) field.scrollIntoView({ block: "center", behavior: "instant" });
  return veilOver(field) ? "veiled" : "clear";
}

let leftField = null;

// Says whether a field had the focus.
function leaveField() {
  leftField = everything().findLast((one) => isField(one) && one.matches(":focus"));
  leftField?.blur();
  return Boolean(leftField);
}

function returnToField() {
  leftField?.focus({ preventScroll: true });
}

// `aria-disabled` tells of a state, and leaves it to the page's code to ignore a click. So the click is tried.
// Says whether the page answered at once; null if there was no need to try.
async function answersClick(element) {
  const control = element.control ?? lineage(element).find(isControl) ?? element;
  const isStopped = control.matches(":disabled") || control.closest("[inert]") || ignoresPointer(control);
  if (isStopped || !isDisabled(control)) return null;
  const state = () => `${location.href} ${isChecked(control)} ${document.body.innerText}`;
  const before = state();
  control.click();
  await null; // frameworks draw in a microtask
  return state() !== before || (control.matches(":read-write") && !control.matches("[role=combobox]"));
}

// Lets the timers run out that were set by such events, for at most so many ms. Says whether there were any.
function outlast(events, longest) {
  const over = [...timers].filter(([, { delay, cause }]) => events.test(cause) && delay <= longest);
  for (const [id, { fire }] of over) {
    if (timers.has(id)) fire();
    clearTimeout(id);
  }
  return over.length > 0;
}

// A person's pointer rests on a control before it presses, and Playwright's does not. A page may wait for that.
const REST_MS = 100;
addEventListener(
  "pointerdown",
  ({ pointerType }) => pointerType === "mouse" && outlast(/^(mouse|pointer)(enter|over)$/, REST_MS),
  true,
);

// A person holds the button down for a while, and Playwright lets go at once. So the timers that a field set as it lost
// the focus would be over by then, and a suggestion that they hide is not there to be clicked.
const PRESS_MS = 49;
let outlastedTimers = false;
addEventListener(
  "pointerup",
  ({ pointerType }) => (outlastedTimers = pointerType === "mouse" && outlast(/^(blur|focusout)$/, PRESS_MS)),
  true,
);
addEventListener(
  "click",
  (event) => {
    const isGone = outlastedTimers && !event.composedPath()[0].checkVisibility?.({ visibilityProperty: true });
    outlastedTimers = false;
    if (!isGone) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  },
  true,
);
