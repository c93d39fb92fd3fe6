// What the page still has to do: its short timers, its animations, and changes that are under way.

// Playwright's fake clock, if there is one, keeps the real timers here.
const real = window.__pwClock?.builtins ?? window;
const native = {
  setTimeout: real.setTimeout.bind(window),
  requestAnimationFrame: real.requestAnimationFrame.bind(window),
  now: real.performance.now.bind(real.performance),
  queueMicrotask: queueMicrotask.bind(window),
};
const timers = new Map();
const intervals = new Map();
// A timer that keeps setting itself again is a clock or a poll, and would never let the page rest.
const spent = new Map();
const RECURRING_MS = 1500;
const LEAST_COST_MS = 50;
const COSMETIC = /color|background|shadow|outline|border|decoration|fill|stroke/;
const busyWorkers = new Map();
// By the source of a timer's callback: when it was first set, and whether it has made a request.
const callbacks = new Map();
let lastFired = { at: -Infinity };
let bodiesBeingRead = 0;
let leftAt = -Infinity;
let usedAt = 0;

for (const name of ["setTimeout", "setInterval"]) {
  window[name] = new Proxy(window[name], {
    apply(original, _, [callback, wait, ...rest]) {
      if (typeof callback !== "function") return original.call(window, callback, wait, ...rest);
      const delay = Number(wait) || 0;
      const source = Function.prototype.toString.call(callback).slice(0, 200);
      const key = `${delay} ${source}`;
      if (!callbacks.has(source)) callbacks.set(source, { born: native.now(), asks: false });
      function tracked(...given) {
        lastFired = { source, at: native.now() };
        noteFiring(since, id);
        if (timers.delete(id)) spent.set(key, (spent.get(key) ?? 0) + Math.max(delay, LEAST_COST_MS));
        if (intervals.has(id)) intervals.set(id, { delay, source, since: native.now(), hasFired: true });
        return callback.apply(this, given);
      }
      const id = original.call(window, tracked, wait, ...rest);
      const since = native.now();
      noteTimer(id, name === "setInterval");
      const cause = name === "setTimeout" && window.event?.type;
      timers.set(id, { delay, key, source, since, cause, fire: () => tracked.apply(window, rest) });
      if (name === "setInterval") intervals.set(id, { delay, source, since, hasFired: false });
      return id;
    },
  });
}
for (const name of ["clearTimeout", "clearInterval"]) {
  window[name] = new Proxy(window[name], {
    apply(original, _, [id]) {
      timers.delete(id);
      intervals.delete(id);
      return original.call(window, id);
    },
  });
}
// A timer's request may come a few promises later, as after `await sleep(1000)`.
for (const [owner, name] of [
  [window, "fetch"],
  [XMLHttpRequest.prototype, "send"],
]) {
  owner[name] = new Proxy(owner[name], {
    apply(original, target, given) {
      if (native.now() - lastFired.at < 5) callbacks.get(lastFired.source).asks = true;
      return original.apply(target, given);
    },
  });
}
// The network cannot tell a body that is still arriving from one that the page never reads.
for (const name of ["json", "text", "blob", "arrayBuffer", "formData"]) {
  const original = Response.prototype[name];
  Response.prototype[name] = function () {
    bodiesBeingRead += 1;
    return original.call(this).finally(() => (bodiesBeingRead -= 1));
  };
}
// A worker is at work from its start, and from each message to it, until it answers.
function awaitWorker(worker) {
  busyWorkers.set(worker, native.now());
  worker.addEventListener("message", () => busyWorkers.delete(worker), { once: true });
  return worker;
}
const { postMessage, terminate } = Worker.prototype;
Worker.prototype.postMessage = function (...given) {
  return postMessage.apply(awaitWorker(this), given);
};
Worker.prototype.terminate = function () {
  busyWorkers.delete(this);
  return terminate.call(this);
};
// One that starts with the page usually waits to be asked.
window.Worker = new Proxy(Worker, {
  construct(...call) {
    const worker = Reflect.construct(...call);
    return usedAt ? awaitWorker(worker) : worker;
  },
});
for (const type of ["pointerdown", "keydown", "input"]) {
  addEventListener(type, forgetEndedTimers, true);
}
for (const type of ["pointerdown", "click", "keydown", "input"]) {
  addEventListener(type, () => (usedAt = native.now()), true);
}
window.navigation?.addEventListener("navigate", (event) => {
  if (!event.destination.sameDocument) leftAt = native.now();
});

function forgetEndedTimers() {
  const running = new Set([...timers.values()].map((timer) => timer.key));
  for (const key of spent.keys()) if (!running.has(key)) spent.delete(key);
}

function working(horizon) {
  const due = ({ delay, key }) => delay <= horizon && (spent.get(key) ?? 0) < RECURRING_MS;
  const moving = (animation) =>
    animation.playState === "running" &&
    animation.effect?.getComputedTiming().endTime <= horizon &&
    !COSMETIC.test(animation.transitionProperty ?? "");
  return (
    document.readyState === "loading" ||
    bodiesBeingRead > 0 ||
    native.now() - leftAt < 200 ||
    [...timers.values()].some(due) ||
    [...busyWorkers.values()].some((asked) => native.now() - asked < horizon) ||
    document.getAnimations().some(moving)
  );
}

// In how many ms, up to `horizon`, the timers are over that `working` does not wait for and that may yet bring content:
// any, while placeholders stand for it; and the first round of each poll since a change that is `age` ms old.
// A clock is told from a poll only by this, that a page which `hasFetched` nothing has no poll that has fired.
function nextRedraw(horizon, age, hasFetched) {
  const now = native.now();
  const left = ({ delay, since }) => since + delay - now;
  const chained = [...timers.values()].filter(({ key }) => spent.has(key)).map((one) => ({ ...one, hasFired: true }));
  // The input reaches the page some time after the action began, and a round in between knew nothing of it.
  const changedAt = Math.max(now - age, usedAt);
  const isOwed = ({ since, hasFired }) => age !== null && (!hasFired || (hasFetched && since < changedAt));
  const polls = [...intervals.values(), ...chained].filter((one) => one.delay <= horizon && isOwed(one));
  const late = [...timers.values()].filter((one) => one.delay <= horizon && !spent.has(one.key));
  // A poll by `setTimeout` that has yet to fire is known only by this, that it was set unasked and before the change.
  polls.push(...late.filter((one) => hasFetched && !one.cause && isOwed({ ...one, hasFired: true })));
  return Math.max(0, ...[...polls, ...(late.length && hasPlaceholders() ? late : [])].map(left));
}

// Whether a poll that began in the last `age` ms is still going on.
function hasNewPoll(age) {
  const isNew = ({ born, asks }) => asks && born >= native.now() - age;
  const repeating = [...intervals.values(), ...[...timers.values()].filter(({ key }) => spent.has(key))];
  return repeating.some(({ source }) => isNew(callbacks.get(source)));
}

function nextFrame() {
  return new Promise((resolve) => {
    native.requestAnimationFrame(() => native.setTimeout(resolve));
    native.setTimeout(resolve, 50); // a frame that is out of sight is never drawn
  });
}

// Whether, within `limit` ms, nothing that takes at most `horizon` ms is left to do.
// A page that redraws itself for ever counts as quiet once the limit is reached.
async function quiet(horizon, limit) {
  const deadline = native.now() + limit;
  let changed;
  const observer = new MutationObserver(() => (changed = true));
  observer.observe(document, { subtree: true, childList: true, characterData: true });
  do {
    changed = false;
    await nextFrame();
  } while ((changed || working(horizon)) && native.now() < deadline);
  observer.disconnect();
  return !working(horizon);
}
