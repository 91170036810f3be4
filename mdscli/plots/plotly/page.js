// The page's controls: the cards that describe a point, the search box, and the slider of an animation.

const MAX_SUGGESTIONS = 12;
const MAX_LISTED_NEIGHBOURS = 60;
const FRAME_MILLISECONDS = 100;
const [controls, play, slider, caption, finder, search, matches, found, tooltip, details] = [
  "controls",
  "play",
  "slider",
  "caption",
  "finder",
  "search",
  "matches",
  "found",
  "tooltip",
  "details",
].map(id => document.getElementById(id));

function element(name, ...children) {
  const made = document.createElement(name);
  made.append(...children); // a string becomes text, never markup
  return made;
}

// Returns the heading and the table of a point's card.
function description(explorer, row) {
  const {ids, names, columns} = explorer.items;
  const rounded = value =>
    typeof value === "number" && !Number.isInteger(value) ? +value.toPrecision(5) : value;
  const facts = columns.map(([name, values]) => [name, textOf(rounded(values[row]))]);
  if (names) facts.unshift(["id", textOf(ids[row])]);
  const rows = facts
    .filter(([, text]) => text)
    .map(([name, text]) => element("tr", element("th", name), element("td", text)));
  return [element("strong", explorer.nameOf(row)), element("table", ...rows)];
}

function point(explorer, row, {clientX, clientY}) {
  tooltip.hidden = row < 0;
  if (tooltip.hidden) return;
  tooltip.replaceChildren(...description(explorer, row));
  const beside = (mouse, length, room) =>
    Math.max(0, mouse + 14 + length > room ? mouse - 14 - length : mouse + 14);
  tooltip.style.left = `${beside(clientX, tooltip.offsetWidth, innerWidth)}px`;
  tooltip.style.top = `${beside(clientY, tooltip.offsetHeight, innerHeight)}px`;
}

function choose(explorer, row) {
  explorer.choose(row);
  details.hidden = row < 0;
  if (details.hidden) return;
  details.replaceChildren(...description(explorer, row));
  const {neighbours} = explorer;
  if (!neighbours.length) return;
  const links = neighbours.slice(0, MAX_LISTED_NEIGHBOURS).map(other => {
    const link = element("button", explorer.nameOf(other));
    link.onclick = () => goTo(explorer, other);
    return link;
  });
  const heading = `${neighbours.length.toLocaleString("en")} ${neighbours.length === 1 ? "neighbour" : "neighbours"}`;
  details.append(element("div", heading), ...links, links.length < neighbours.length ? "…" : "");
}

function goTo(explorer, row) {
  choose(explorer, row);
  if (row >= 0) explorer.focus();
}

const explorers = [...document.querySelectorAll(".stage")].map(
  (stage, index) => new Explorer(stage, picture.panels[index], {point, choose}),
);
const searched = () => explorers.filter(explorer => explorer.items?.order);

search.oninput = () => {
  const [explorer] = searched();
  const rows = explorer.find(search.value);
  const names = rows.slice(0, MAX_SUGGESTIONS).map(row => explorer.nameOf(row));
  matches.replaceChildren(...names.map(name => new Option(name, name)));
  const count =
    rows.length === 1 ? "1 match" : `${rows.length ? rows.length.toLocaleString("en") : "no"} matches`;
  found.textContent = search.value.trim() ? count : "";
  if (!search.value || names[0] === search.value) finder.requestSubmit();
};

finder.onsubmit = event => {
  event.preventDefault();
  for (const explorer of searched().reverse()) goTo(explorer, explorer.find(search.value)[0] ?? -1);
};

document.onkeydown = event => {
  if (event.key === "Escape") for (const explorer of searched()) choose(explorer, -1);
};

async function showFrame() {
  const index = slider.value;
  const frame = picture.frames[index];
  await Promise.all(explorers.map((explorer, at) => explorer.show(frame.layers[at].map(resolved))));
  caption.textContent = frame.caption;
  document.body.dataset.frame = index;
}

let timer = null;

function pause() {
  clearTimeout(timer);
  timer = null;
  play.textContent = "Play";
}

function playFrom(index) {
  slider.value = index;
  showFrame();
  if (index < slider.max) timer = setTimeout(playFrom, FRAME_MILLISECONDS, index + 1);
  else pause();
}

play.onclick = () => {
  if (timer !== null) return pause();
  play.textContent = "Pause";
  playFrom(slider.value === slider.max ? 0 : +slider.value + 1);
};

slider.oninput = () => {
  pause();
  showFrame();
};

slider.max = picture.frames.length - 1;
slider.value = slider.max;
controls.hidden = picture.frames.length < 2;
finder.hidden = !picture.frames[0].layers.flat().some(layer => layer.order);
showFrame();
