// A sparkline comes as block characters. Fonts leave gaps between those, so each is drawn as the box that it stands for.
const SVG = "http://www.w3.org/2000/svg";
const RISING = "▁▂▃▄▅▆▇█";
const BAR_LENGTH = 20; // kBarWidth in functions/sparkline.cpp

// In eighths from the top: where the box begins, and its height.
function extentOf(glyph: string): [number, number] {
  const level = RISING.indexOf(glyph) + 1;
  return level > 0 ? [8 - level, level] : glyph === "▀" ? [0, 4] : glyph === "─" ? [3.75, 0.5] : [0, 8];
}

export function sparkline(drawing: string): SVGElement {
  const glyphs = [...drawing];
  const isBar = /^[█▒]*$/.test(drawing);
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", `0 0 ${Math.max(glyphs.length, isBar ? BAR_LENGTH : 1)} 8`);
  svg.setAttribute("preserveAspectRatio", "none");
  svg.setAttribute("role", "img");
  svg.setAttribute("aria-label", "Sparkline");
  for (const isShaded of [false, true]) {
    const boxes = glyphs.map((glyph, x) => {
      const [top, height] = extentOf(glyph);
      return (glyph === "▒") === isShaded ? `M${x} ${top}h1v${height}h-1z` : "";
    });
    const path = svg.appendChild(document.createElementNS(SVG, "path"));
    path.setAttribute("d", boxes.join(""));
    if (isShaded) path.setAttribute("opacity", "0.45");
  }
  return svg;
}
