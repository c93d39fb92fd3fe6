// What a person calls an element. Playwright's computation of roles and names comes first (see `noteComputed`).
// This is the looser fallback, for what people call a button although it is none, or name by its placeholder.

const TAG_ROLES = {
  article: "article",
  aside: "complementary",
  blockquote: "blockquote",
  button: "button",
  caption: "caption",
  code: "code",
  dd: "definition",
  details: "group",
  dialog: "dialog",
  dt: "term",
  em: "emphasis",
  fieldset: "group",
  figure: "figure",
  footer: "contentinfo",
  form: "form",
  h1: "heading",
  h2: "heading",
  h3: "heading",
  h4: "heading",
  h5: "heading",
  h6: "heading",
  header: "banner",
  hr: "separator",
  iframe: "iframe",
  img: "img",
  li: "listitem",
  main: "main",
  menu: "list",
  meter: "meter",
  nav: "navigation",
  ol: "list",
  option: "option",
  output: "status",
  p: "paragraph",
  progress: "progressbar",
  search: "search",
  section: "region",
  strong: "strong",
  svg: "img",
  table: "table",
  tbody: "rowgroup",
  td: "cell",
  textarea: "textbox",
  tfoot: "rowgroup",
  thead: "rowgroup",
  time: "time",
  tr: "row",
  ul: "list",
};
const INPUT_ROLES = {
  button: "button",
  checkbox: "checkbox",
  file: "button",
  hidden: "",
  image: "button",
  number: "spinbutton",
  radio: "radio",
  range: "slider",
  reset: "button",
  search: "searchbox",
  submit: "button",
};
// What else people mean by a role, when nothing has the role itself. "clickable" is any element with a pointer.
const KIN = {
  alert: ["status", "alertdialog"],
  button: ["link", "menuitem", "tab", "switch", "clickable"],
  cell: ["gridcell", "rowheader", "columnheader"],
  checkbox: ["switch", "menuitemcheckbox"],
  combobox: ["listbox", "button", "textbox"],
  dialog: ["alertdialog"],
  link: ["button", "menuitem", "tab", "clickable"],
  menuitem: ["menuitemcheckbox", "menuitemradio", "option", "link", "button"],
  radio: ["menuitemradio"],
  searchbox: ["textbox", "combobox"],
  status: ["alert"],
  switch: ["checkbox", "button"],
  tab: ["button", "link", "clickable"],
  table: ["grid", "treegrid"],
  textbox: ["searchbox", "spinbutton", "combobox"],
};
const CONTROLS = new Set([
  "button",
  "checkbox",
  "combobox",
  "link",
  "listbox",
  "menuitem",
  "menuitemcheckbox",
  "menuitemradio",
  "option",
  "radio",
  "searchbox",
  "slider",
  "spinbutton",
  "switch",
  "tab",
  "textbox",
  "treeitem",
]);
const WORD = "[\\p{L}\\p{N}_]";
const UNSPACED = /[\u0e00-\u0eff\u2e80-\u9fff\uac00-\ud7af]/;

function roleOf(element) {
  const given = element.getAttribute("role")?.trim().split(/\s+/)[0];
  if (given) return given === "image" ? "img" : given;
  switch (element.localName) {
    case "a":
      return element.hasAttribute("href") ? "link" : "generic";
    case "input":
      return element.list ? "combobox" : (INPUT_ROLES[element.type] ?? "textbox");
    case "select":
      return element.multiple || element.size > 1 ? "listbox" : "combobox";
    case "summary":
      return "button";
    case "th":
      return element.scope === "row" || (element.parentElement?.querySelector("td") && !element.closest("thead"))
        ? "rowheader"
        : "columnheader";
  }
  if (element.isContentEditable && !element.parentElement?.isContentEditable) return "textbox";
  return TAG_ROLES[element.localName] ?? "generic";
}

function isControl(element) {
  return CONTROLS.has(roleOf(element));
}

function isClickable(element) {
  const points = (one) => one && styleOf(one).cursor === "pointer";
  return element.hasAttribute("onclick") || (points(element) && !points(parentOf(element)));
}

function isField(element) {
  return element.matches("input, textarea, select") && roleOf(element) !== "button";
}

// The same folding of typography as in checks/matching.py.
function tidy(text) {
  return text
    .normalize("NFC")
    .replace(/[\p{Default_Ignorable_Code_Point}\ue000-\uf8ff]/gu, "")
    .replace(/[‘’ʼ]/g, "'")
    .replace(/[“”„]/g, '"')
    .replace(/[‐‑–—−]/g, "-")
    .replaceAll("…", "...")
    .replace(/\s+/g, " ")
    .trim();
}

function fold(text) {
  return tidy(text).toLowerCase();
}

// Without the colon, the star or the arrow that decorates a label.
function bare(text) {
  return fold(text).replace(/^[^\p{L}\p{N}]+|[^\p{L}\p{N}+#%]+$/gu, "") || fold(text);
}

function phraseTest(phrase) {
  const wanted = fold(phrase);
  const bounded = (character) => new RegExp(WORD, "u").test(character) && !UNSPACED.test(character);
  const before = bounded(wanted.at(0) ?? "") ? `(?<!${WORD})${/^\d/.test(wanted) ? "(?<!\\d[.,])" : ""}` : "";
  const after = bounded(wanted.at(-1) ?? "") ? `(?!${WORD})${/\d$/.test(wanted) ? "(?![.,]\\d)" : ""}` : "";
  const pattern = new RegExp(before + wanted.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&") + after, "u");
  return (text) => pattern.test(fold(text));
}

// The text of an element as assistive technology reads it: with what is said of its icons, without its fields.
function spoken(node, top = node) {
  if (node.nodeType === Node.TEXT_NODE) return node.data;
  if (node.nodeType !== Node.ELEMENT_NODE || NO_TEXT.has(node.localName) || isField(node)) return "";
  const { display } = styleOf(node);
  if (node !== top) {
    if (display === "none" || node.getAttribute("aria-hidden") === "true") return "";
    const label = node.getAttribute("aria-label") || node.getAttribute("alt");
    if (label) return ` ${label} `;
    if (node.localName === "title") return ` ${node.textContent} `;
  }
  const text = [...childrenOf(node)].map((child) => spoken(child, top)).join("");
  return /^(inline|contents)$/.test(display) && node.localName !== "br" ? text : ` ${text} `;
}

const labelsByControl = memo((root) => {
  const labels = new Map();
  for (const label of root.querySelectorAll("label")) {
    if (label.control) labels.set(label.control, [...(labels.get(label.control) ?? []), label]);
  }
  return labels;
});

// As `element.labels`, for which Chromium searches the whole page each time.
function labelElementsOf(element) {
  return "labels" in element ? (labelsByControl(element.getRootNode()).get(element) ?? []) : [];
}

// The names that were given to an element, as opposed to the text in it.
function labelsOf(element) {
  const ids = element.getAttribute("aria-labelledby")?.split(/\s+/) ?? [];
  const parts = ids.map((id) => element.getRootNode().getElementById(id)).filter(Boolean);
  const names = [
    parts.map((part) => spoken(part)).join(" "),
    element.getAttribute("aria-label"),
    ...labelElementsOf(element).map((label) => spoken(label)),
    element.matches("input[type=submit], input[type=reset], input[type=button]") && buttonValue(element),
    ...["alt", "placeholder", "aria-placeholder", "data-placeholder", "title"].map((name) =>
      element.getAttribute(name),
    ),
  ];
  return names.filter(Boolean).map(tidy).filter(Boolean);
}

function headingOf(element) {
  const heading = element.querySelector("legend, caption, figcaption, summary, h1, h2, h3, h4, h5, h6, [role=heading]");
  return heading ? tidy(spoken(heading)) : "";
}

function nameOf(element) {
  const given = labelsOf(element);
  const own = isField(element) ? "" : tidy(spoken(element));
  const onlyTitled = given[0] === tidy(element.getAttribute("title") ?? "");
  return (onlyTitled ? own || given[0] : given[0] || own) ?? "";
}

function sketch(element) {
  const role = roleOf(element);
  const hasRole = role !== "generic";
  return { role: hasRole ? role : element.localName, hasRole, name: nameOf(element).slice(0, 2000) };
}
