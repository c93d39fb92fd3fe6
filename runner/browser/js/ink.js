// Whether letters stand out from what is behind them: a colour, a gradient, or other letters.

// WCAG's contrast ratio, but of the channel that differs most, since red on green can be read. Greyed-out text has 1.5.
const INVISIBLE_CONTRAST = 1.06;
const LEGIBLE_CONTRAST = 1.3;
const COLOUR = /\b(rgba?|(ok)?l(ab|ch)|color)\([^()]*\)/g;
const AXIAL_GRADIENT = /^linear-gradient\((?:to (\w+), )?((?:rgba?\([^()]*\)(?: -?[\d.]+(?:px|%))?(?:, )?)+)\)$/;
let swatch;

// The light of each channel, from 0 to 1; null for a colour that lets others through. A canvas reads every notation.
const lightOf = memo((colour) => {
  if (alphaOf(colour) < 1) return null;
  let channels = /^rgb\((.*)\)$/.exec(colour)?.[1].split(",");
  if (!channels) {
    swatch ??= new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    swatch.fillStyle = colour;
    swatch.fillRect(0, 0, 1, 1);
    channels = swatch.getImageData(0, 0, 1, 1).data;
  }
  const linear = (part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4);
  return [0, 1, 2].map((index) => linear(channels[index] / 255));
});

function hasBackground(element) {
  return styleOf(element).backgroundImage !== "none" || alphaOf(styleOf(element).backgroundColor) > 0;
}

const backdrops = memo(() =>
  everything()
    .filter((element) => hasBackground(element) || element.matches("img, svg, video, canvas, iframe"))
    .map((element) => ({ element, box: element.getBoundingClientRect() })),
);

// The colours of the nearest background; none if they are not known, as in a picture.
const coloursBehind = memo((element) => {
  const backdrop = lineage(element).find(hasBackground);
  if (!backdrop) return /dark/.test(styleOf(element).colorScheme) ? [] : ["rgb(255, 255, 255)"];
  const { backgroundImage, backgroundColor, backgroundSize, backgroundClip } = styleOf(backdrop);
  if (backgroundClip.includes("text")) return [];
  if (backgroundImage === "none") return [backgroundColor];
  // A gradient with a size of its own is an underline or a pattern.
  return backgroundSize === "auto" && !backgroundImage.includes("url(") ? (backgroundImage.match(COLOUR) ?? []) : [];
});

// With the best of the colours behind the text.
const contrastOf = memo((element) => {
  const style = styleOf(element);
  const isOutlined = style.textShadow !== "none" || parseFloat(style.webkitTextStrokeWidth);
  const [ink, ...behind] = [style.webkitTextFillColor, ...coloursBehind(element)].map(lightOf);
  if (isOutlined || element instanceof SVGElement || !behind.length || [ink, ...behind].includes(null)) return Infinity;
  const ratio = (one, other) => (Math.max(one, other) + 0.05) / (Math.min(one, other) + 0.05);
  return Math.max(...behind.flatMap((colour) => colour.map((light, channel) => ratio(light, ink[channel]))));
});

// The text has less than this contrast with the background, and nothing else is painted in between.
function blendsIn(element, box, contrast) {
  if (contrastOf(element) >= contrast) return false;
  const line = lineage(element);
  const front = line.slice(0, line.findIndex(hasBackground) + 1 || undefined);
  const isPainted = (style) => style && (style.backgroundImage !== "none" || alphaOf(style.backgroundColor) > 0);
  const decorated = (one) => Object.values(pseudoStyles).some((styleOfPart) => isPainted(styleOfPart(one)));
  const stack = document.elementsFromPoint(box.left + box.width / 2, box.top + box.height / 2);
  const layered = stack.length
    ? stack.slice(Math.max(stack.indexOf(element), 0)).some((other) => !line.includes(other))
    : backdrops().some((other) => !line.includes(other.element) && encloses(other.box, centreOf(box)));
  return !layered && !front.some(decorated);
}

// Of two texts, each a `node` and its `box`: whether the other is printed across most of the first.
// A copy of it is an effect, much larger letters are a watermark, and what scrolls apart can be read apart.
function isOverprinted({ node, box }, other) {
  if (other.node === node || !overlaps(box, other.box) || other.node.data.includes(node.data.trim())) return false;
  const [element, rival] = [parentOf(node), parentOf(other.node)];
  const [size, rivalSize] = [element, rival].map((one) => parseFloat(styleOf(one).fontSize));
  if (rivalSize > 2 * size || clarityOf(rival) < 0.5) return false;
  if (contentScrollers(element)[0] !== contentScrollers(rival)[0]) return false;
  const linesOf = (text) => (range.selectNodeContents(text), [...range.getClientRects()]);
  const area = (boxes) => boxes.reduce((sum, one) => sum + one.width * one.height, 0);
  const lines = linesOf(node);
  const shared = linesOf(other.node).flatMap((line) => lines.map((own) => clamped(clamped(line, clipOf(rival)), own)));
  if (area(shared) < 0.6 * area(lines)) return false;
  return !layersOver(other.box, rival).some((layer) => covers(layer, centreOf(box), rival, true));
}

// The alpha at a point of the frame, of one gradient that runs along an axis. Of any other image it is taken to be 1.
function gradientAlpha(image, frame, point) {
  const [, side = "bottom", list] = AXIAL_GRADIENT.exec(image) ?? [];
  if (!list) return 1;
  const [from, size] = /top|bottom/.test(side) ? [point.y - frame.y, frame.height] : [point.x - frame.x, frame.width];
  const at = /top|left/.test(side) ? size - from : from;
  const written = [...list.matchAll(/(rgba?\([^()]*\))(?: (-?[\d.]+)(%)?)?/g)];
  const stops = written.map(([, colour, place, percent], index) => ({
    alpha: alphaOf(colour),
    at: place ? place * (percent ? size / 100 : 1) : (size * index) / (written.length - 1),
  }));
  const next = stops.findIndex((stop) => stop.at > at);
  if (next <= 0) return stops.at(next).alpha;
  const [low, high] = [stops[next - 1], stops[next]];
  return low.alpha + ((high.alpha - low.alpha) * (at - low.at)) / (high.at - low.at);
}

// The masked boxes around an element. What scrolls or runs through a mask gets clear of its faded edge.
const masksOf = memo((element) => {
  const scrolls = (one) => SCROLLS.test(styleOf(one).overflow) && rangeOf(one).down + rangeOf(one).across > 0;
  if (!element || scrolls(element)) return [];
  const { maskImage, maskSize, animationIterationCount } = styleOf(element);
  if (animationIterationCount === "infinite") return [];
  return [...(maskImage !== "none" && maskSize === "auto" ? [element] : []), ...masksOf(parentOf(element))];
});

function leftByMasks(box, element) {
  const alpha = (one) => gradientAlpha(styleOf(one).maskImage, one.getBoundingClientRect(), centreOf(box));
  return masksOf(element).reduce((product, one) => product * alpha(one), 1);
}
