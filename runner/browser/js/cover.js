// What lies over a text or an element.
// Hit testing would not do: it sees only the viewport, and is blind to inert elements and to `pointer-events: none`.

const OPAQUE = 0.9;
const IN_FLOW = -0.5; // above a negative z-index, and below all else that is positioned
const TOP_LAYER = 2 ** 32;
const DISMISSIBLE = ":modal, :popover-open, dialog, [role$=dialog], [role=alert], [role=status], [role=tooltip]";
const SITE_FRAME = "header, nav, aside, [role=banner], [role=navigation], [role=complementary]";

function blurOf(filter) {
  return Number(/blur\(([\d.]+)px/.exec(filter)?.[1]) >= 3;
}

// The boxes whose scrolling moves the element, innermost first. The document stands for the page.
function scrollersOf(element, own) {
  const { found, fixed } = containersOf(element);
  const scrollers = [];
  let stuck = false;
  for (const current of found) {
    if ((own || current !== element) && clips(current) && SCROLLS.test(styleOf(current).overflow)) {
      if (!stuck) scrollers.push(current);
      stuck = false;
    }
    stuck ||= styleOf(current).position === "sticky";
  }
  return fixed || stuck ? scrollers : [...scrollers, document];
}

const contentScrollers = memo((element) => scrollersOf(element, true));

const rangeOf = memo((scroller) => {
  const element = scroller === document ? (document.scrollingElement ?? document.documentElement) : scroller;
  const [across, down] = [element.scrollWidth - element.clientWidth, element.scrollHeight - element.clientHeight];
  // The offset of a reversed box is negative.
  const back = (offset, range) => (offset < 0 ? range + offset : offset);
  const frame = scroller === document ? viewportBox() : scroller.getBoundingClientRect();
  return { across, down, left: back(element.scrollLeft, across), top: back(element.scrollTop, down), frame };
});

// All the places to which scrolling can bring a box of the element, without moving the layer along.
function placesOf(box, element, layer) {
  for (const scroller of contentScrollers(element)) {
    if (layer.scrollers.includes(scroller)) break;
    const { across, down, left, top, frame } = rangeOf(scroller);
    box = clamped(new DOMRect(box.x + left - across, box.y + top - down, box.width + across, box.height + down), frame);
  }
  return box;
}

// A gradient that hides what is under one end of it, as over the rest of a paid article.
function isFade(style) {
  if (!style.backgroundImage.includes("rgba") || !AXIAL_GRADIENT.test(style.backgroundImage)) return false;
  return style.backgroundSize === "auto" && style.backgroundClip !== "text" && alphaOf(style.backgroundColor) < OPAQUE;
}

// "sure" if nothing shows through, "maybe" for a picture, a fade or frosted glass, and "" if it hides nothing.
function opacityOf(element, style) {
  const gradient = style.backgroundImage.includes("gradient") && !/rgba|\/|transparent/.test(style.backgroundImage);
  const solid = (alphaOf(style.backgroundColor) >= OPAQUE || gradient) && style.backgroundClip !== "text";
  const isOwn = style === styleOf(element);
  // What lets the pointer through is mostly a decoration, such as confetti.
  const mayHide = style.backgroundImage.includes("url(") || (isOwn && element.matches("canvas, iframe, embed, object"));
  const picture = (isOwn && element.matches("img, video")) || (mayHide && style.pointerEvents !== "none");
  if (!solid && !picture && !isFade(style) && !blurOf(style.backdropFilter)) return "";
  const all = [...new Set([style, ...lineage(element).map(styleOf)])];
  const opacity = all.reduce((product, one) => product * Number(one.opacity), 1);
  const plain = style.mixBlendMode === "normal" && style.maskImage === "none" && style.visibility === "visible";
  return opacity < OPAQUE || !plain ? "" : solid ? "sure" : "maybe";
}

function boxOfPseudo(element, style) {
  if (style.transform !== "none" || style.scale !== "none" || style.translate !== "none") return null;
  const anchor = lineage(element).find((one) => anchors(one, style.position));
  const page = style.position === "fixed" ? { x: 0, y: 0 } : { x: -scrollX, y: -scrollY };
  const origin = anchor?.getBoundingClientRect() ?? page;
  const [left, top, width, height] = [style.left, style.top, style.width, style.height].map(parseFloat);
  return new DOMRect(origin.x + left, origin.y + top, width, height);
}

function layersOf(element) {
  const layers = [];
  const add = (style, box, scrollers, stack) => {
    const opacity = opacityOf(element, style);
    if (!opacity || !(box = box())) return;
    const fade = isFade(style) && !blurOf(style.backdropFilter) && { image: style.backgroundImage, frame: box };
    box = clamped(box, clipOf(element));
    const isOwn = style === styleOf(element);
    if (box.width > 2 && box.height > 2 && reachable(box, element))
      layers.push({ element, isOwn, opacity, fade, box, scrollers: scrollers(), stack: stack() });
  };
  // Cells are many, and lie over nothing unless they stick.
  if (!element.matches("html, body, td, th, tr") || styleOf(element).position === "sticky") {
    const box = () => element.getBoundingClientRect();
    add(
      styleOf(element),
      box,
      () => scrollersOf(element, false),
      () => stackOf(element),
    );
  }
  for (const part of ["::before", "::after"]) {
    const style = pseudoStyles[part](element);
    if (!style || style.display === "none" || !/absolute|fixed/.test(style.position)) continue;
    const order = part === "::after" ? orderOf().get(descendants(element, [element]).at(-1)) : orderOf().get(element);
    const entry = { level: Number(style.zIndex) || 0, order: order + 0.5 };
    const scrollers = () => (style.position === "fixed" ? [] : contentScrollers(element));
    add(
      style,
      () => boxOfPseudo(element, style),
      scrollers,
      () => [...contextsOf(element), entry],
    );
  }
  if (element.matches("dialog:modal")) {
    const style = getComputedStyle(element, "::backdrop");
    const stack = [{ level: TOP_LAYER, order: orderOf().get(element) - 0.5 }];
    const opacity = opacityOf(element, style);
    if (opacity && !isFade(style)) layers.push({ element, opacity, box: viewportBox(), scrollers: [], stack });
  }
  return layers;
}

const orderOf = memo(() => new Map(everything().map((element, index) => [element, index])));
// The page's layers, in groups that scroll as one.
const layerGroups = memo(() => {
  const groups = new Map();
  for (const layer of [...orderOf().keys()].filter((element) => element.checkVisibility()).flatMap(layersOf)) {
    const [scroller] = layer.scrollers;
    (groups.get(scroller) ?? groups.set(scroller, []).get(scroller)).push(layer);
  }
  return [...groups.values()].map((layers) => ({ scrollers: layers[0].scrollers, ...indexByHeight(layers) }));
});

// The stacking contexts around an element, outermost first: https://drafts.csswg.org/css2/#elaborate-stacking-contexts
const contextsOf = memo((element) => {
  if (!element || element === document.documentElement) return [];
  const [style, parent, order] = [styleOf(element), parentOf(element), orderOf().get(element)];
  if (isInTopLayer(element)) return [{ level: TOP_LAYER, order, element }];
  const ranked = style.zIndex !== "auto" && (style.position !== "static" || /flex|grid/.test(styleOf(parent).display));
  const effects = ["transform", "translate", "scale", "rotate", "filter", "backdropFilter", "clipPath", "perspective"];
  const isolated =
    /fixed|sticky/.test(style.position) ||
    Number(style.opacity) < 1 ||
    style.isolation === "isolate" ||
    /transform|opacity/.test(style.willChange) ||
    /paint|layout|strict|content/.test(style.contain) ||
    effects.some((name) => style[name] !== "none");
  const own = { level: ranked ? Number(style.zIndex) : 0, order, element };
  return ranked || isolated ? [...contextsOf(parent), own] : contextsOf(parent);
});

// Its contexts, then the nearest positioned ancestor inside the last of them.
const stackOf = memo((element) => {
  const contexts = contextsOf(element);
  const last = contexts.at(-1)?.element;
  const nearest = lineage(element).find((one) => one === last || styleOf(one).position !== "static");
  const isLifted = nearest && nearest !== last && nearest !== document.documentElement;
  return isLifted ? [...contexts, { level: 0, order: orderOf().get(nearest) }] : contexts;
});

function paintsOver(layer, element) {
  const stack = stackOf(element);
  for (let depth = 0; layer.stack[depth] || stack[depth]; depth += 1) {
    const [above, below] = [layer.stack[depth], stack[depth]];
    if (above?.order === below?.order) continue;
    if (!above && layer.stack.at(-1)?.element === layer.element) return false; // a context's background is its lowest
    const [high, low] = [above?.level ?? IN_FLOW, below?.level ?? IN_FLOW];
    return high === low ? above.order > below.order : high > low;
  }
  // A background in the flow is under all text, unless its box is painted as one piece.
  const isOnePiece = (one) =>
    one.matches("img, video, canvas, iframe") || /flex|grid/.test(styleOf(parentOf(one) ?? one).display);
  const branch = lineage(layer.element).filter((one) => !holds(one, element));
  return branch.some(isOnePiece) && orderOf().get(layer.element) > orderOf().get(element);
}

// The layers that may cover a part of the box.
function layersOver(box, element) {
  const scroller = contentScrollers(element)[0];
  return layerGroups().flatMap((group) => {
    const places = group.scrollers[0] === scroller ? box : placesOf(box, element, group);
    return group.near(places).filter((layer) => overlaps(layer.box, places) && paintsOver(layer, element));
  });
}

// Whether the layer hides this point of the element, wherever the page is scrolled to; or, with `here`, just now.
function covers(layer, point, element, here = false) {
  const foreign = layer.scrollers.filter((one) => one !== document && !contentScrollers(element).includes(one));
  const box = foreign.reduce((part, scroller) => clamped(part, rangeOf(scroller).frame), layer.box);
  if (!encloses(box, here ? point : placesOf(point, element, layer))) return false;
  if (layer.fade && gradientAlpha(layer.fade.image, layer.fade.frame, point) < OPAQUE) return false;
  // A box says nothing of rounded corners, clip paths and turns. Where the browser can be asked, it decides.
  const root = layer.element.getRootNode();
  const answers = layer.isOwn && styleOf(layer.element).pointerEvents !== "none" && encloses(box, point);
  const hits = answers && element.getRootNode() === root ? root.elementsFromPoint(point.x, point.y) : [];
  return !hits.includes(element) || hits.slice(0, hits.indexOf(element)).includes(layer.element);
}

// A dialog, a toast or a cookie banner, which a person would get out of the way.
function isDismissible(layer) {
  const line = lineage(layer.element);
  const floating = line.find((one) => styleOf(one).position === "fixed");
  const offersButton = floating?.querySelector("button, [role=button]") && !layer.element.closest(SITE_FRAME);
  return line.some((one) => one.matches(DISMISSIBLE)) || Boolean(offersButton && !floating.querySelector("main"));
}

function boxOfElement(element) {
  const box = element.getBoundingClientRect();
  if (box.width > 0 && box.height > 0) return box;
  const range = document.createRange();
  range.selectNodeContents(element);
  return range.getBoundingClientRect();
}

// "shown"; "covered" by what a person cannot get past; or "obscured", in part or by something that they can.
function exposureOf(element, part = null) {
  if (element.matches(STYLED_OVER) || element.matches("option")) return "shown";
  const whole = boxOfElement(element);
  const box = part ?? clamped(whole, clipOf(element));
  const layers = layersOver(box, element).filter((layer) => !holds(element, layer.element));
  const spots = [
    [0.5, 0.5],
    [0.2, 0.2],
    [0.8, 0.2],
    [0.2, 0.8],
    [0.8, 0.8],
  ];
  const hiders = spots.map(([x, y]) => {
    const point = new DOMRect(box.x + x * box.width, box.y + y * box.height, 0, 0);
    return layers.filter((layer) => covers(layer, point, element, Boolean(part)));
  });
  const isFirm = (layer) => layer.opacity === "sure" && (part || !isDismissible(layer));
  if (hiders.every((some) => some.some(isFirm))) return "covered";
  const isSliver = ["width", "height"].some((side) => box[side] < Math.min(whole[side], 100) / 2);
  return isSliver || hiders.filter((some) => some.length).length > spots.length / 2 ? "obscured" : "shown";
}

// As `exposureOf`, without scrolling; or "outside".
function exposureInViewport(element) {
  const frames = containersOf(element).found.filter((one) => one !== element && clips(one));
  const frame = frames.reduce((part, one) => clamped(part, one.getBoundingClientRect()), viewportBox());
  const part = clamped(boxOfElement(element), frame);
  return part.width && part.height ? exposureOf(element, part) : "outside";
}
