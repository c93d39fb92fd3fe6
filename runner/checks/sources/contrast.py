from typing import Literal

from runner.checks.outcome import StepFailed
from runner.checks.readers import Page
from runner.checks.reading import Reading
from runner.checks.source import ElementSource

# https://www.w3.org/TR/WCAG22/#dfn-contrast-ratio. A canvas blends the layers, and knows every CSS colour syntax.
LOWEST_RATIO = """element => {
  const paint = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
  const luminance = () => [...paint.getImageData(0, 0, 1, 1).data].slice(0, 3)
    .map(value => value / 255).map(value => value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4)
    .reduce((sum, value, at) => sum + value * [0.2126, 0.7152, 0.0722][at], 0);
  const lineage = node => node ? [node, ...lineage(node.parentElement ?? node.getRootNode().host)] : [];
  const fill = (layer, colour) => {
    paint.globalAlpha = lineage(layer).reduce((alpha, node) => alpha * getComputedStyle(node).opacity, 1);
    paint.fillStyle = colour;
    paint.fillRect(0, 0, 1, 1);
  };
  const scheme = getComputedStyle(document.documentElement).colorScheme;
  const dark = /dark/.test(scheme) && (!/light/.test(scheme) || matchMedia("(prefers-color-scheme: dark)").matches);

  const ratioOf = holder => {
    const box = holder.getBoundingClientRect();
    const stack = document.elementsFromPoint(box.x + box.width / 2, box.y + box.height / 2);
    const layers = stack.includes(holder) ? stack.slice(stack.indexOf(holder)) : lineage(holder);
    let known = true;
    fill(null, dark ? "#121212" : "#fff");
    for (const layer of layers.reverse()) {
      const style = getComputedStyle(layer);
      fill(layer, style.backgroundColor);
      if (/^rgb\\(/.test(style.backgroundColor) && paint.globalAlpha === 1) known = true;
      if (style.backgroundImage !== "none" || layer.matches("img, video, canvas, svg")) known = false;
    }
    const filtered = lineage(holder).some(node => getComputedStyle(node).filter !== "none");
    const behind = luminance();
    fill(holder, getComputedStyle(holder).webkitTextFillColor);
    const [low, high] = [behind, luminance()].sort((one, other) => one - other);
    return known && !filtered ? (high + 0.05) / (low + 0.05) : NaN;
  };

  const holdsText = node => node.value || [...node.childNodes].some(child => child.nodeType === 3 && child.data.trim());
  const ratios = [element, ...element.querySelectorAll("*")]
    .filter(node => holdsText(node) && node.checkVisibility({visibilityProperty: true})).map(ratioOf);
  // WCAG forbids rounding up: 4.499 does not meet 4.5.
  return ratios.length && !ratios.some(Number.isNaN) ? Math.floor(Math.min(...ratios) * 100 + 1e-9) / 100 : null;
}"""


class Contrast(ElementSource):
    """The lowest WCAG contrast ratio, from 1 to 21, between an element's text and what lies behind it."""

    of: Literal["contrast"] = "contrast"

    async def read(self, page: Page) -> Reading:
        ratios = await page.on_elements(self.target, LOWEST_RATIO)
        if None in ratios:
            raise StepFailed("unproven", f"{self.target} has no text, or has it over a picture or under a filter")
        return self.of_matches([Reading(ratio) for ratio in ratios])

    def describe(self) -> str:
        return f"the contrast of {self.target}"
