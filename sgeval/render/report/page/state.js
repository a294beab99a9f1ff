// The page's data, and its state, which is the URL's fragment and nothing else.

const data = JSON.parse(document.getElementById("data").textContent);
const pool = data.pool;
const byId = (id) => document.getElementById(id);
const narrow = matchMedia("(max-width: 900px)");

function valueOf(run, column, row) {
  return pool[run.columns[column][row]];
}

function isIn(run, set, row) {
  return run.sets[set][row] === "1";
}

function runNumbered(text) {
  return /^(0|[1-9]\d*)$/.test(text ?? "") ? data.runs[Number(text)] : undefined;
}

function rowOf(run, id) {
  run.rows ??= new Map(run.columns.fact.map((number, row) => [pool[number], row]));
  return run.rows.get(id);
}

function readState() {
  const state = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  if (!runNumbered(state.run)) state.run = "0";
  if (!data.views.includes(state.view)) state.view = state.fact ? "facts" : data.views[0];
  return state;
}

function hrefOf(state) {
  return `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;
}

// Children that are strings become text nodes, so no answer is ever read as markup.
function element(tag, attributes, ...children) {
  const isSvg = ["svg", "path"].includes(tag);
  const made = isSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== null && value !== false) made.setAttribute(name, value);
  }
  made.append(...children.flat(Infinity).filter(Boolean));
  return made;
}

function setLink(id, state) {
  byId(id).hidden = !state;
  if (state) byId(id).href = hrefOf(state);
}

function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

function inWords(name) {
  return name.replaceAll("_", " ");
}
