// A Target that finds one element again in a later run. It holds no numbers, dates or generated ids.

function isSteady(text) {
  return Boolean(text) && text.length <= 60 && !/\d/.test(text);
}

function ownSelectors(element) {
  const quoted = (name) => `[${name}=${JSON.stringify(element.getAttribute(name))}]`;
  const marks = ["data-testid", "data-test", "data-cy", "name"].filter((name) => isSteady(element.getAttribute(name)));
  const id = element.getAttribute("id");
  return [...marks.map(quoted), ...(isSteady(id) && /^[\w-]+$/.test(id) ? [`#${CSS.escape(id)}`] : [])];
}

function classSelectors(element) {
  const state = /active|selected|open|checked|complete|done|error|valid|hidden|show|focus|hover|disabled|dark|light/;
  const names = [...element.classList].filter((name) => /^[a-z][a-z_-]+$/.test(name) && !state.test(name));
  return names.slice(0, 4).map((name) => `${element.localName}.${name}`);
}

function pathTo(element) {
  const [own] = ownSelectors(element);
  const parent = element.parentElement;
  if (own || !parent || element === document.body) return own ?? element.localName;
  const twins = [...parent.children].filter((child) => child.localName === element.localName);
  const position = twins.length > 1 ? `:nth-of-type(${twins.indexOf(element) + 1})` : "";
  return `${pathTo(parent)} > ${element.localName}${position}`;
}

// Texts that tell the element's row or card from the others.
function neighbours(element) {
  const record =
    parentOf(element)?.closest(RECORD) ??
    lineage(element)
      .slice(1, 4)
      .find((outer) => outer.innerText?.trim() !== element.innerText?.trim());
  const parts = record
    ? descendants(record).filter((part) => hasOwnText(part) && !holds(element, part) && isShown(part))
    : [];
  return parts
    .map((part) => tidy(spoken(part)))
    .filter(isSteady)
    .slice(0, 3);
}

// With `textVaries`, the element's text is what is being tested, so it cannot also be how the element is found.
function describe(element, purpose, textVaries) {
  const role = /^(generic|none|presentation|)$/.test(roleOf(element)) ? "" : roleOf(element);
  const name = textVaries ? labelsOf(element)[0] : nameOf(element);
  const named = isSteady(name) ? [{ role, name }] : [];
  const styled = classSelectors(element).map((css) => ({ css }));
  const kinds = [...named, ...(role ? [{ role }] : []), ...styled];
  const inside =
    textVaries && !element.matches(RECORD)
      ? []
      : descendants(element)
          .filter(hasOwnText)
          .map((part) => tidy(spoken(part)));
  const areas = lineage(element)
    .slice(1)
    .flatMap((outer) => [
      ...(/^(dialog|navigation|main|banner|contentinfo|form|complementary)$/.test(roleOf(outer))
        ? [{ role: roleOf(outer) }]
        : []),
      ...ownSelectors(outer).map((css) => ({ css })),
    ]);
  const candidates = [
    ...named,
    ...ownSelectors(element).map((css) => ({ css })),
    ...(element.matches(RECORD)
      ? inside
          .filter(isSteady)
          .slice(0, 3)
          .map((containing) => ({ role, containing }))
      : []),
    // In a list, being the only one of its kind is an accident of today's data.
    ...(element.closest(RECORD) ? [] : kinds),
    ...neighbours(element).flatMap((near) => kinds.map((kind) => ({ ...kind, near }))),
    ...areas.slice(0, 3).flatMap((within) => kinds.map((kind) => ({ ...kind, within }))),
  ];
  const isOnly = (target) => {
    const { found } = find(target, purpose);
    return found.length === 1 && found[0] === element;
  };
  const path = { css: pathTo(element) };
  return (
    candidates.find(isOnly) ?? (isOnly(path) ? path : { ...path, nth: Math.max(0, find(path).found.indexOf(element)) })
  );
}
