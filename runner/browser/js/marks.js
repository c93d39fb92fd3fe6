// Where things are in a picture of the page. A box is [left, top, right, bottom], in pixels of the visual viewport.

const CREDENTIAL = "[type=password], [autocomplete*=password], [autocomplete=one-time-code], [name*=passw i]";

const { stringify } = JSON;

function edgesOf({ left, top, right, bottom }, { offsetLeft, offsetTop } = visualViewport) {
  const isDrawn = right > left || bottom > top;
  return isDrawn ? [left - offsetLeft, top - offsetTop, right - offsetLeft, bottom - offsetTop] : null;
}

// All text that a picture may show, with its box, and whether it is a credential whatever it says.
// It is JSON, which Playwright passes on many times faster than arrays. A page may have given arrays a `toJSON`.
function legibleBoxes(wholePage) {
  const { offsetLeft, offsetTop, pageLeft, pageTop, width } = visualViewport;
  const [texts, height] = [[], innerHeight];
  const add = (text, rectangle, isCredential = false) => {
    const box = edgesOf(rectangle, { offsetLeft, offsetTop });
    if (text && box && (wholePage || (box[3] > 0 && box[1] < height))) {
      texts.push(`[${stringify(text)},[${box}],${isCredential}]`);
    }
  };
  for (const element of everything()) {
    if (NO_TEXT.has(element.localName)) continue;
    if (isField(element)) {
      const text = [element.value, element.placeholder, element.selectedOptions?.[0]?.label].filter(Boolean).join(" ");
      add(text, element.getBoundingClientRect(), element.matches(CREDENTIAL) && Boolean(element.value));
    } else if (element.localName === "input") {
      add(element.value, element.getBoundingClientRect());
    }
    for (const node of childrenOf(element)) {
      if (node.nodeType === Node.TEXT_NODE && node.data.trim()) add(node.data, boxOfRange(node));
    }
  }
  return `{"texts":[${texts}],"width":${width},"scrolled":[${pageLeft},${pageTop}]}`;
}

// The boxes of a target's matches, or of a text in them. Without a target, of that text anywhere.
function markedBoxes(target, purpose, text, reveal) {
  let found = target ? find(target, purpose).found : [document.documentElement];
  if (text) {
    const isIn = phraseTest(text);
    const saying = found.flatMap((scope) => descendants(scope, [scope])).filter((one) => isIn(one.textContent));
    const shown = innermost(saying.filter((one) => !NO_TEXT.has(one.localName) && isShown(one)));
    found = shown.some((one) => !one.matches("html, body")) ? shown : target ? found : [];
  }
  if (reveal) found[0]?.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
  return found
    .slice(0, 20)
    .map((element) => edgesOf(element.getBoundingClientRect()))
    .filter(Boolean);
}
