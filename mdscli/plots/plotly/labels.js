// Labels over a panel, placed anew at each zoom. They are SVG text, and never read as markup.

const LABEL_GAP = 3; // pixels from a point's rim
const LABEL_SIDES = [
  [1, 0],
  [-1, 0],
  [0, 1],
  [0, -1],
  [1, 1],
  [-1, -1],
  [-1, 1],
  [1, -1],
];
const LEADER_LENGTHS = [0, 14, 30, 50, 80]; // that a required label tries
const SQUARE = 2; // pixels; the paper is divided into squares, each free or taken
const MIN_CELL_FONT = 7;
const MAX_LABEL = 36; // letters
const ruler = document.createElement("canvas").getContext("2d");

function svgElement(name, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.textContent = text;
  return element;
}

function textWidth(text, fontSize) {
  ruler.font = `${fontSize}px Helvetica, Arial, sans-serif`;
  return ruler.measureText(text).width;
}

// Long names often differ only at the end, so the middle goes.
function shortened(text) {
  const letters = [...text];
  if (letters.length > MAX_LABEL) letters.splice((2 * MAX_LABEL) / 3, letters.length - MAX_LABEL + 1, "…");
  return letters.join("");
}

// Which squares of a panel are taken. A box is [left, top, right, bottom] in pixels.
class Occupancy {
  constructor(width, height) {
    this.columns = Math.ceil(width / SQUARE);
    this.rows = Math.ceil(height / SQUARE);
    this.taken = new Uint8Array(this.columns * this.rows);
  }

  *runs([left, top, right, bottom]) {
    const first = Math.max(0, Math.floor(left / SQUARE));
    const stop = Math.max(first, Math.min(this.columns, Math.ceil(right / SQUARE)));
    for (let row = Math.max(0, Math.floor(top / SQUARE)); row < Math.min(this.rows, bottom / SQUARE); row++) {
      yield this.taken.subarray(row * this.columns + first, row * this.columns + stop);
    }
  }

  take(box) {
    for (const run of this.runs(box)) run.fill(1);
  }

  isFree(box) {
    for (const run of this.runs(box)) if (run.includes(1)) return false;
    return true;
  }
}

class LabelSheet {
  constructor(width, height) {
    this.width = width;
    this.height = height;
    this.points = new Occupancy(width, height);
    this.labels = new Occupancy(width, height);
    this.elements = [];
  }

  avoid(x, y, radius) {
    this.points.take([x - radius, y - radius, x + radius, y + radius]);
  }

  // Not even a required label may cover this point.
  keepInSight(x, y, radius) {
    this.labels.take([x - radius, y - radius, x + radius, y + radius]);
  }

  // Returns the box of a text that lies on one side of (x, y). A side counts upwards, and the screen downwards.
  boxOf(text, x, y, [across, up], fontSize) {
    const width = textWidth(text, fontSize);
    const left = x + ((across - 1) * width) / 2;
    const top = y - ((up + 1) * fontSize) / 2;
    return [left, top, left + width, top + fontSize];
  }

  write(text, [left, top, right, bottom], attributes) {
    this.labels.take([left - 2, top, right + 2, bottom]);
    const place = {x: left, y: (top + bottom) / 2, "dominant-baseline": "central", "font-size": bottom - top};
    this.elements.push(svgElement("text", {...place, fill: "#222", ...attributes}, text));
  }

  lead(x1, y1, x2, y2) {
    this.elements.push(svgElement("line", {class: "leader", x1, y1, x2, y2}));
  }

  // Labels a point where there is room. A required label may take a leader line, or else cover other points.
  place(text, x, y, radius, isRequired, attributes) {
    const fontSize = toPixels(picture.labelSize);
    text = shortened(text);
    for (const mayCover of isRequired ? [false, true] : [false]) {
      for (const leader of isRequired ? LEADER_LENGTHS.slice(mayCover ? 1 : 0) : [0]) {
        for (const side of LABEL_SIDES) {
          const along = distance => [
            x + (side[0] * distance) / Math.hypot(...side),
            y - (side[1] * distance) / Math.hypot(...side),
          ];
          const anchor = along(radius * Math.hypot(...side) + LABEL_GAP + SQUARE / 2 + leader);
          const box = this.boxOf(text, ...anchor, side, fontSize);
          const isInside = box[0] >= 0 && box[1] >= 0 && box[2] <= this.width && box[3] <= this.height;
          if (!isInside || !this.labels.isFree(box) || !(mayCover || this.points.isFree(box))) continue;
          if (leader) this.lead(...along(radius), ...anchor);
          return this.write(text, box, attributes);
        }
      }
    }
  }

  // Writes a text inside a cell, on one line or two, if it can be read there.
  placeInCell(text, x, y, cellWidth, attributes) {
    const breaks = [...text.matchAll(/(?<=[ _/-])(?=\S)|(?<=[a-z])(?=[A-Z][a-z])/g)].map(
      match => match.index,
    );
    const choices = [[text], ...breaks.map(at => [text.slice(0, at).trimEnd(), text.slice(at)])];
    const largest = Math.min(1.3 * toPixels(picture.labelSize), 0.3 * cellWidth);
    const fitting = lines =>
      Math.min(largest, ...lines.map(line => (0.84 * cellWidth * 10) / textWidth(line, 10)));
    const lines = choices.reduce((best, choice) => (fitting(choice) > fitting(best) ? choice : best));
    const fontSize = fitting(lines);
    if (fontSize < MIN_CELL_FONT) return;
    lines.forEach((line, index) => {
      const middle = y + (index - (lines.length - 1) / 2) * fontSize;
      this.write(line, this.boxOf(line, x, middle, [0, 0], fontSize), {class: "in-cell", ...attributes});
    });
  }
}
