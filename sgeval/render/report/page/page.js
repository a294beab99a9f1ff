// Shows the state, and turns clicks and keys into a new one.

const VIEWS = { facts: factsView, scenes: scenesView };
const runPicker = document.querySelector("#run-picker select");
const scrollers = [document.scrollingElement, byId("rows"), byId("detail")];
// Where each entry of the history was scrolled to when it was left.
const positions = new Map();
let shown = { state: {}, entry: null };

function show() {
  const state = readState();
  positions.set(shown.entry, scrollers.map((scroller) => scroller.scrollTop));
  if (!history.state) history.replaceState(Math.random(), "");
  for (const section of document.querySelectorAll("section")) {
    section.hidden = section.dataset.view !== state.view || !(section.dataset.runs ?? state.run).split(" ").includes(state.run);
  }
  for (const link of document.querySelectorAll("nav a")) {
    link.href = hrefOf({ view: link.dataset.view, run: state.run });
    link.ariaCurrent = link.dataset.view === state.view ? "page" : null;
  }
  runPicker.value = state.run;
  runPicker.disabled = state.view === "leaderboard";
  document.body.dataset.view = state.view;
  const isElsewhere = placeOf(state) !== placeOf(shown.state);
  // The link that led here is hidden now, and must not take the keyboard's place with it.
  if (shown.state.view && isElsewhere) document.querySelector("section:not([hidden])").focus({ preventScroll: true });
  VIEWS[state.view]?.show(state);
  const earlier = history.state !== shown.entry && positions.get(history.state);
  if (earlier) scrollers.forEach((scroller, at) => (scroller.scrollTop = earlier[at]));
  else if (isElsewhere) scrollTo(0, 0);
  shown = { state, entry: history.state };
}

// Each place starts at the top of the window.
function placeOf({ view, scene, page }) {
  return view === "scenes" ? [view, scene, page].join() : view;
}

// Typing and stepping replace the last entry of the history, so that Back leaves them in one go.
function change(changes, replaces = false) {
  const href = hrefOf({ ...readState(), ...changes });
  if (replaces) history.replaceState(history.state, "", href);
  else history.pushState(null, "", href);
  show();
}

// Filters, facts and scenes mean the same only in a run of the same data.
function switchRun() {
  const { state } = shown;
  const isRival = runNumbered(state.run).rivals.includes(Number(runPicker.value));
  const dropped = isRival ? [] : Object.keys(state).filter((name) => name !== "view");
  change({ ...Object.fromEntries(dropped.map((name) => [name, null])), run: runPicker.value, page: null });
}

function onKey(event) {
  const view = VIEWS[shown.state.view];
  if (!view || event.ctrlKey || event.metaKey || event.altKey) return;
  const search = view.form.elements.q;
  const toList = () => {
    if (event.target === search && shown.state.q) change({ q: null, page: null });
    view.list.querySelector("a")?.focus();
  };
  const toSearch = () => {
    view.uncoverSearch();
    search.focus();
  };
  const [j, k, m] = [() => view.step(1), () => view.step(-1), () => document.querySelector("section:not([hidden]) .marks")?.click()];
  const arrows = byId("rows").contains(event.target) && { ArrowDown: j, ArrowUp: k };
  const actions = event.target.matches("input, select") ? { Escape: toList } : { j, k, m, Escape: view.close, "/": toSearch, ...arrows };
  if (Object.hasOwn(actions, event.key)) {
    event.preventDefault();
    actions[event.key]();
  }
}

for (const view of Object.values(VIEWS)) {
  view.form.addEventListener("submit", (event) => {
    event.preventDefault();
    view.list.querySelector("a")?.focus();
  });
}
runPicker.addEventListener("change", switchRun);
addEventListener("keydown", onKey);
// Also when a link changes the fragment.
addEventListener("popstate", show);
history.scrollRestoration = "manual";
show();
