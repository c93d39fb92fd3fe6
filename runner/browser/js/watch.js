// Reports each time that a phrase of the Check comes into view. Looks from outside would miss what stays for a moment.

const NOTICE = "[role=alert], [role=status], [role=tooltip], [aria-live]:not([aria-live=off]), output";
const NOTICE_NAMES = /toast|snack|flash|notif|notice|alert|tooltip|growl/i;
const SHORTEST_MESSAGE_MS = 100;
const CHANGES = { subtree: true, childList: true, characterData: true, attributes: true };
const watched = new Map();
const shadowRoots = new Set();
let inserted = new Set();
let changed = false;
let scheduled = false;
let notBefore = 0;

function isFloating(element) {
  const layer = lineage(element).find((one) => styleOf(one).position === "fixed");
  const isPart = (one) => one.matches(`${SITE_FRAME}, main, dialog, [role$=dialog]`);
  return Boolean(layer) && layer.getBoundingClientRect().height < innerHeight / 3 && !lineage(element).some(isPart);
}

// A toast, an alert or a tooltip: something that is meant to go again.
function isNotice(element) {
  const isMarked = (one) => one.matches(NOTICE) || NOTICE_NAMES.test(`${one.getAttribute("class")} ${one.id}`);
  const line = lineage(element).filter((one) => !one.matches("html, body, main"));
  const record = line.findIndex((one) => one.matches(RECORD));
  return isFloating(element) || line.slice(0, record < 0 ? 5 : record + 1).some(isMarked);
}

// As opposed to a value: it is a notice, or words in a place that was kept for them.
function isMessage(holder, text) {
  const isSlot = !lineage(holder).some((one) => inserted.has(one)) && !holder.closest(RECORD) && !/\d/.test(text);
  return isNotice(holder) || isSlot;
}

// The innermost elements that have the phrase in their source, which is cheap to ask.
function holdersOf(element, pattern) {
  if (NO_TEXT.has(element.localName) || !pattern.test(element.textContent)) return [];
  const inner = [...element.children].flatMap((child) => holdersOf(child, pattern));
  const ownsIt = element !== document.body || hasOwnText(element);
  return inner.length ? inner : ownsIt ? [element] : [];
}

// Neither an observer nor `textContent` reaches into a shadow root.
function watchShadow(root) {
  shadowRoots.add(root);
  if (watched.size) watcher.observe(root, CHANGES);
}

function allHoldersOf(pattern) {
  const tops = [...shadowRoots].filter((root) => root.isConnected).flatMap((root) => [...root.children]);
  return (document.body ? [document.body, ...tops] : []).flatMap((top) => holdersOf(top, pattern));
}

function linesAround(holder) {
  const area = isFloating(holder) ? holder : (parentOf(holder) ?? holder);
  return visibleText(area, { typed: ANY_INPUT }).written.split("\n");
}

function sightingOf(entry) {
  const scopes = entry.within && entry.holders.length ? find(entry.within, "scope").found : null;
  for (const holder of entry.holders) {
    if (!holder.isConnected || !rendered(holder) || scopes?.some((scope) => holds(scope, holder)) === false) continue;
    // The whole line decides whether it is there: "Not <b>saved</b>".
    const line = lineage(holder).find((one) => !/^(inline|contents)/.test(styleOf(one).display)) ?? holder;
    if (!entry.pattern.test(visibleText(holder, { typed: ANY_INPUT }).written)) continue;
    const message = isMessage(holder, holder.textContent);
    // Looking for covers takes time, and matters only where the sighting could be a proof.
    const text = visibleText(line, { typed: ANY_INPUT, careful: message || entry.brief, for: entry.phrase });
    return { holder, text, message, since: native.now() };
  }
  return null;
}

// A message stays long enough to be noticed, and leaves nothing in its place.
function endedAsMessage({ holder, around, since }) {
  const isReplaced = holder.isConnected && linesAround(holder).some((line) => line && !around.includes(line));
  return !isReplaced && native.now() - since >= SHORTEST_MESSAGE_MS;
}

function update(entry, silently) {
  if (changed || silently) entry.holders = allHoldersOf(entry.pattern);
  const [last, now] = [entry.sighting, sightingOf(entry)];
  if (last?.message && !now && !endedAsMessage(last)) report("retraction", { key: entry.key });
  if (now && now.holder === last?.holder) Object.assign(now, { message: last.message, since: last.since });
  if (now?.message) now.around = linesAround(now.holder);
  if (now && now.text.sure !== last?.text.sure && !silently) {
    report("sighting", { key: entry.key, text: now.text, message: now.message });
  }
  entry.sighting = now;
}

function inspectNow() {
  for (const entry of watched.values()) update(entry, false);
  [changed, inserted] = [false, new Set()];
}

// Runs before a frame is painted, and takes a fifth of the page's time at most.
function inspect() {
  scheduled = false;
  const began = native.now();
  if (began < notBefore) return schedule();
  inspectNow();
  notBefore = began + Math.min(5 * (native.now() - began), 250);
  const holders = [...watched.values()].flatMap((entry) => entry.holders);
  const moves = (animation) => holders.some((holder) => holds(animation.effect?.target, holder));
  if (holders.length && document.getAnimations().some((one) => one.playState === "running" && moves(one))) schedule();
}

function schedule() {
  if (!scheduled) native.requestAnimationFrame(inspect);
  scheduled = true;
}

const watcher = new MutationObserver((records) => {
  for (const record of records) for (const node of record.addedNodes) inserted.add(node);
  changed = true;
  schedule();
});

function patternOf(phrase) {
  const letters = phrase.match(/[\p{L}\p{N}]+/gu) ?? [phrase.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")];
  return new RegExp(letters.join("[^\\p{L}\\p{N}]*"), "iu");
}

// Whether the page has the phrase only in the links that all pages share, or where it quotes its own address.
function isOnlyInNavigation(phrase) {
  const pattern = patternOf(phrase);
  const holders = allHoldersOf(pattern).filter(isShown);
  const isShared = (holder) =>
    holder.closest("nav, a[href], [role=navigation], [role=link]") ||
    !pattern.test(holder.textContent.replaceAll(location.pathname, " "));
  return holders.length > 0 && holders.every(isShared);
}

function watch(phrases) {
  for (const { key, text, within, brief } of phrases.filter(({ key }) => !watched.has(key))) {
    watched.set(key, { key, within, brief, phrase: text, pattern: patternOf(text), holders: [] });
    update(watched.get(key), true);
  }
  for (const root of [document, ...shadowRoots]) watcher.observe(root, CHANGES);
}
