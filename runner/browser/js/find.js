// Finds the elements that a Target names. `purpose` is what the step wants to do with them.

const EXACT = 0,
  DECORATED = 1,
  LEADING = 2,
  LOOSE = 3,
  CODED = 4,
  NONE = Infinity;
const CHECKABLE = /^(checkbox|radio|switch|menuitemcheckbox|menuitemradio)$/;
const RECORD = "tr, li, article, [role=row], [role=listitem]";
const STYLED_OVER = "input[type=checkbox], input[type=radio], input[role=combobox]";
const SHORTCUT = /\b(ctrl|cmd|alt|shift|esc)\b/g;
const SUITS = {
  fill: (element) => /^(textbox|searchbox|spinbutton|combobox|slider)$/.test(roleOf(element)),
  select: (element) => /^(combobox|listbox|radiogroup)$/.test(roleOf(element)) || element.hasAttribute("aria-haspopup"),
  check: (element) => CHECKABLE.test(roleOf(element)) || element.hasAttribute("aria-pressed"),
  upload: (element) => element.matches("input[type=file]"),
  value: (element) => isField(element) || SUITS.fill(element),
  use: (element) => isControl(element) || isClickable(element),
};

// What Playwright's `get_by_role` last found for a role and a name.
const computed = new Map();

function noteComputed(elements, { role, name }) {
  computed.set(`${role}\n${name ?? ""}`, new Set(elements));
}

function isComputed(element, { role, name }) {
  return computed.get(`${role}\n${name ?? ""}`)?.has(element) ?? false;
}

function best(elements, score) {
  const scores = elements.map(score);
  const least = scores.reduce((a, b) => Math.min(a, b), NONE);
  return least === NONE ? [] : elements.filter((_, index) => scores[index] === least);
}

function without(elements, others) {
  const excluded = new Set(others);
  return elements.filter((element) => !excluded.has(element));
}

function preferring(elements, test) {
  const preferred = elements.filter(test);
  return preferred.length ? preferred : elements;
}

// A native checkbox or dropdown field is often made invisible, and drawn by its label or its neighbour instead.
function isPresent(element, purpose) {
  if (purpose === "upload" && SUITS.upload(element)) return true;
  if (element.matches("select option")) return !element.hidden && isShown(element.closest("select"));
  if (isShown(element)) return isControl(element) || !isBlank(element);
  if (purpose in SUITS && standInOf(element)) return true;
  if (!element.matches(STYLED_OVER)) return false;
  if (element.matches("[role=combobox]")) return rendered(element) && lineage(element).slice(1, 4).some(isShown);
  return labelElementsOf(element).some(isShown) || (rendered(element) && isShown(parentOf(element)));
}

// The widget that a library draws beside or around a field that it hides: a dropdown, a date picker, an editor.
function standInOf(field) {
  if (!field.matches("select, textarea, input:not([type=checkbox], [type=radio], [type=file])")) return null;
  if (isShown(field) || field.matches("[role=combobox]")) return null;
  const labels = [...(field.options ?? [])].map((option) => fold(option.label)).filter(Boolean);
  const parts = field.options
    ? "[role=combobox], [role=listbox], [aria-haspopup]"
    : "[contenteditable]:not([contenteditable=false]), iframe, textarea:not([name]), input[type=text]:not([name])";
  const isOwnField = (part) => part !== field && isField(part) && (part.name || labelElementsOf(part).length);
  const drawn = (widget) => {
    const inside = descendants(widget, [widget]);
    if (!isShown(widget) || widget.localName === "label" || inside.some(isOwnField)) return null;
    const showsChoice = labels.some((label) => bare(widget.innerText ?? "") === bare(label));
    const working = inside.filter((part) => part.matches(parts));
    return working.find(isShown) ?? (showsChoice || working.some(rendered) ? widget : null);
  };
  const around = lineage(field)
    .slice(1, 3)
    .filter((outer) => field.options && outer.matches(parts));
  const widgets = [field.nextElementSibling, field.previousElementSibling, ...around].filter(Boolean);
  return widgets.map(drawn).find(Boolean) ?? null;
}

// It holds nothing but text that cannot be seen.
function isBlank(element) {
  return (
    !element.firstElementChild &&
    element.textContent.trim() &&
    ![...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && boxOfText(node)) &&
    !element.shadowRoot
  );
}

function nameScorer(name) {
  const [exact, plain, isIn] = [tidy(name), bare(name), phraseTest(name)];
  const letters = (text) => fold(text).replace(/[^\p{L}\p{N}]/gu, "");
  const first = plain.split(" ")[0];
  const grade = (text) => {
    if (text === exact) return EXACT;
    if (bare(text) === plain) return DECORATED;
    return !isIn(text) ? NONE : bare(text).startsWith(plain) ? LEADING : LOOSE;
  };
  return (element) => {
    const names = labelsOf(element);
    const mayRead = isControl(element) || element.shadowRoot || fold(element.textContent).includes(first);
    if (!isField(element) && mayRead) {
      names.push(tidy(spoken(element)), tidy(element.innerText ?? ""));
      if (!isControl(element) && roleOf(element) !== "generic") names.push(headingOf(element));
    }
    const score = Math.min(...names.map(grade));
    const codes = isField(element) ? [element.name, element.id, element.type] : [element.dataset?.testid];
    return score === NONE && codes.some((code) => code && letters(code) === letters(name)) ? CODED : score;
  };
}

function roleScore(element, role) {
  const own = roleOf(element);
  if (!role || own === (role === "image" ? "img" : role)) return 0;
  const kin = KIN[role] ?? [];
  return kin.includes(own) || (kin.includes("clickable") && !isControl(element) && isClickable(element)) ? 1 : NONE;
}

// An exact name beats an exact role; a name that differs only in case or decoration does not.
function byName(pool, target, purpose) {
  const grade = nameScorer(target.name);
  const grades = new Map(pool.map((element) => [element, isComputed(element, target) ? EXACT : grade(element)]));
  let named = pool.filter((element) => grades.get(element) < NONE);
  if (!target.role && purpose in SUITS && purpose !== "use") named = preferring(named, SUITS[purpose]);
  const isIn = phraseTest(bare(target.name));
  const labelled = (element) =>
    isControl(element) || isComputed(element, target) || labelsOf(element).some(isIn) || grades.get(element) === CODED;
  if (!target.role && !target.css) {
    const inner = new Set(innermost(named));
    named = named.filter((element) => inner.has(element) || labelled(element) || isClickable(element));
  }
  const legible = (element) =>
    labelled(element) || element.querySelector("[alt], [aria-label]") || isIn(visibleText(element).written);
  let present = named.filter((element) => isPresent(element, purpose) && legible(element));
  const absent = without(named, present);
  const concealed = absent.filter((element) => grades.get(element) <= DECORATED && !roleScore(element, target.role));
  // What bears the very name is hidden: something else that merely mentions the name is not it.
  if (concealed.length) present = present.filter((element) => grades.get(element) <= DECORATED);
  if (purpose === "use" && present.some((element) => SUITS.use(element) && grades.get(element) <= LEADING)) {
    present = present.filter((element) => SUITS.use(element) || !element.closest("h1, h2, h3, h4, h5, h6"));
  }
  if (target.near) present = nearest(present, target.near);
  let found = best(present, (element) => {
    if (isComputed(element, target)) return 0;
    const score = grades.get(element);
    const suits = SUITS[purpose]?.(element) ? 0 : 1;
    return Math.max(score, DECORATED) * 100 + roleScore(element, target.role) * 10 + suits * 2 + Math.min(score, 1);
  });
  if (purpose === "" || purpose === "scope") found = withoutOwnLabels(found);
  const loose = found.length > 0 && grades.get(found[0]) > DECORATED && isControl(found[0]);
  const reworded = found.length > 0 && found.every((one) => grades.get(one) > DECORATED && saysMore(one, target.name));
  return { found: innermost(found), concealed: concealed.length ? concealed : absent, loose, reworded };
}

// Wherever it shows the name, other words stand beside it: "Pay later", "Unable to share". A figure or a shortcut
// is no such word, and a title may go on after its name.
function saysMore(element, name) {
  const isTitled = /dialog$|^heading$/.test(roleOf(element));
  if (isField(element) || !(isTitled || isControl(element))) return false;
  const lines = visibleText(element).written.split("\n").filter(phraseTest(name));
  const rest = (line) => fold(line).split(bare(name), isTitled ? 1 : 2);
  return lines.length > 0 && lines.every((line) => /\p{L}{2}/u.test(rest(line).join(" ").replace(SHORTCUT, "")));
}

function withoutOwnLabels(elements) {
  const labels = new Set(elements.flatMap(labelElementsOf));
  return elements.filter((element) => !lineage(element).some((one) => labels.has(one) && one.control !== element));
}

function gapBetween(one, other) {
  const [a, b] = [one.getBoundingClientRect(), other.getBoundingClientRect()];
  const across = Math.max(0, a.left - b.right, b.left - a.right);
  const down = Math.max(0, a.top - b.bottom, b.top - a.bottom);
  return { across, down, before: a.bottom <= b.top };
}

// How far `element` is from the text `anchor`: first by the page's structure, then by pixels.
function distance(element, anchor) {
  const [own, other] = [lineage(element), lineage(anchor)];
  const steps = other.findIndex((ancestor) => own.includes(ancestor));
  const [ownBranch, otherBranch] = [own[own.indexOf(other[steps]) - 1], other[steps - 1]];
  const { across, down, before } = gapBetween(element, anchor);
  if (ownBranch && otherBranch && ownBranch !== element) {
    // It belongs to another row or card of the same list, however close that is.
    const alike = ownBranch.localName === otherBranch.localName && ownBranch.classList[0] === otherBranch.classList[0];
    const wordy = descendants(ownBranch, [ownBranch]).some(
      (part) => hasOwnText(part) && !lineage(part).some(isControl),
    );
    if (alike && (ownBranch.matches(RECORD) || (wordy && (down > 0 || ownBranch.className)))) return NONE;
  }
  const record = anchor.closest(RECORD);
  if (record && !holds(record, element) && element.closest(RECORD)) return NONE;
  return steps * 1e6 + Math.round(across + down * 4) + (before ? 200 : 0);
}

function hasOwnText(element) {
  return [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
}

function nearest(elements, text) {
  const texts = byName(everything(), { name: text }, "text").found;
  return [...new Set(texts.flatMap((anchor) => best(elements, (element) => distance(element, anchor))))];
}

// A field whose label is only written beside it.
function besideLabel(pool, target, purpose) {
  const isUnlabelled = (element) => isField(element) && element.type !== "hidden" && !labelElementsOf(element).length;
  const fields = pool.filter((element) => isUnlabelled(element) && isPresent(element, purpose));
  const suited = fields.filter((element) => (SUITS[purpose] ?? isField)(element));
  const labels = byName(everything(), { name: target.name }, "text").found.filter(
    (label) => bare(spoken(label)) === bare(target.name) && !isControl(label) && !label.closest("label")?.control,
  );
  const close = (field, label) => gapBetween(field, label).down < 40 && gapBetween(field, label).across < 300;
  return labels.flatMap((label) => best(suited, (field) => (close(field, label) ? distance(field, label) : NONE)));
}

// "In Billing" means the section that this heading starts; "in Milk", the row that says so.
function containerOf(element) {
  if (element.matches("a, button") || !(hasOwnText(element) || element.matches("h1, h2, h3, h4, h5, h6"))) {
    return element.closest(RECORD) ?? element;
  }
  if (element.hasAttribute("aria-label")) return element;
  const length = tidy(element.textContent).length;
  const more = (outer) => tidy(outer.textContent).length > length || outer.querySelector("input, select, textarea");
  const titled = element.closest("h1, h2, h3, h4, h5, h6, legend, caption, summary");
  return (!titled && element.closest(RECORD)) || lineage(element).find(more) || element;
}

function poolOf(target) {
  let pool = everything();
  if (target.within) {
    const scopes = find(target.within, "scope").found;
    if (!scopes.length) return null;
    pool = [...new Set(scopes.flatMap((scope) => descendants(scope)))];
  }
  if (target.css) pool = pool.filter((element) => element.matches(target.css));
  return pool.filter((element) => isComputed(element, target) || roleScore(element, target.role) < NONE);
}

function unnamed(pool, target, purpose) {
  const anything = !target.role && !target.css;
  if (anything && target.near) pool = pool.filter(SUITS[purpose] ?? hasOwnText);
  const exact = pool.filter((element) => isComputed(element, target));
  const own = exact.length ? exact : pool.filter((element) => !roleScore(element, target.role));
  const counted = target.role === "textbox" || !own.length ? pool : own;
  const usable = purpose === "" && /^(button|link|tab|menuitem|switch|combobox)$/.test(target.role) ? own : counted;
  let found = usable.filter((element) => isPresent(element, purpose));
  const concealed = without(usable, found);
  if (target.near) found = nearest(found, target.near);
  return { found, concealed, loose: false };
}

function find(target, purpose = "") {
  let pool = poolOf(target);
  if (!pool) return { found: [], concealed: [], loose: false, unscoped: true };
  if (target.containing) {
    const isIn = phraseTest(target.containing);
    const word = fold(target.containing).split(" ")[0];
    const mentions = pool.filter((element) => element.shadowRoot || fold(element.textContent).includes(word));
    pool = innermost(mentions.filter((element) => isIn(visibleText(element).written)));
  }
  const result = target.name ? byName(pool, target, purpose) : unnamed(pool, target, purpose);
  if (target.near) result.concealed = nearest(result.concealed, target.near);
  const wantsField = purpose in SUITS && purpose !== "use";
  if (target.name && (wantsField ? !result.found.some(SUITS[purpose]) : target.role && !result.found.length)) {
    const fields = besideLabel(pool, target, purpose);
    if (fields.length) result.found = fields;
  }
  if (purpose === "scope" && !target.role && !target.css) result.found = [...new Set(result.found.map(containerOf))];
  if (target.nth != null) result.found = [result.found.at(target.nth)].filter(Boolean);
  return result;
}

// Of several matches, those that an action could mean: not the ones behind a dialog, and one link for one address.
function choose(target, purpose) {
  let { found } = find(target, purpose);
  if (found.length < 2) return found;
  const inDialog = (element) =>
    lineage(element).some((outer) => outer.matches(":modal, [aria-modal=true], [role$=dialog]"));
  found = preferring(found, (element) => !element.closest("[inert], [aria-hidden=true]"));
  found = preferring(found, inDialog);
  const address = (element) => (/^(#|javascript:|$)/.test(element.getAttribute("href") ?? "") ? element : element.href);
  return new Set(found.map(address)).size === 1 ? found.slice(0, 1) : found;
}

// What `choose` went by, for a Playwright locator: the role of the dialog, and the place among the matches still left.
function basisOfChoice(chosen, found) {
  const dialogRole = (element) => lineage(element).map(roleOf).find((role) => /dialog$/.test(role));
  const dialog = dialogRole(chosen);
  const rivals = found.filter((one) => one === chosen || !one.closest("[aria-hidden=true]"));
  const left = dialog ? rivals.filter((one) => dialogRole(one) === dialog) : rivals;
  const isScoped = dialog && found.some((one) => dialogRole(one) !== dialog);
  return { within: isScoped ? dialog : "", nth: left.length > 1 ? left.indexOf(chosen) : null };
}

// Where to point. A styled checkbox is hidden, or lies under what draws it, so its label is used instead.
function handles(target, purpose) {
  return choose(target, purpose).map((element) => {
    if (purpose === "fill" || !element.matches(STYLED_OVER)) return standInOf(element) ?? element;
    const { x, y, width, height } = element.getBoundingClientRect();
    if (width > 1 && element.getRootNode().elementFromPoint(x + width / 2, y + height / 2) === element) return element;
    if (element.matches("[role=combobox]")) {
      const isWide = (outer) => isShown(outer) && outer.getBoundingClientRect().width >= 40;
      return lineage(element).slice(1, 5).find(isWide) ?? element;
    }
    const label = labelElementsOf(element).find(isShown);
    if (label) return isShown(element) && label.querySelector("a") ? element : label;
    return width > 1 ? element : parentOf(element);
  });
}

// What to hover over so that a control which appears on hover can be used.
function revealers(target, purpose) {
  const { concealed } = find(target, purpose);
  const hovered = concealed.length === 1 && lineage(concealed[0]).slice(1).find(isShown);
  return hovered && !hovered.matches("html, body") ? [hovered] : [];
}

// What is there instead, for a message.
function similar(target, purpose) {
  const words = fold(target.name ?? "")
    .split(" ")
    .filter((word) => word.length > 2);
  const related = (element) => words.some((word) => fold(nameOf(element)).includes(word.slice(0, 4)));
  const kind = target.role ? (element) => !roleScore(element, target.role) : (SUITS[purpose] ?? isControl);
  const pool = everything().filter(
    (element) => (kind(element) || (isControl(element) && related(element))) && isShown(element),
  );
  return preferring(pool.filter(nameOf), related).slice(0, 6).map(sketch);
}

function matches(target, purpose) {
  return find(target, purpose).found;
}
