// Shows the state, and turns clicks and keys into a new one.

const PAGE_SIZE = 50;
const narrow = matchMedia("(max-width: 900px)");
const byId = (id) => document.getElementById(id);
const runPicker = document.querySelector("#run-picker select");
let shown = { state: {}, rows: [], page: 0, position: -1 };

function setLink(id, state) {
  byId(id).hidden = !state;
  if (state) byId(id).href = hrefOf(state);
}

function showFacts(state) {
  const [run, rows] = [runNumbered(state.run), selectRows(state)];
  const row = state.fact ? rowOf(run, state.fact) : undefined;
  const [position, pages] = [rows.indexOf(row), Math.max(Math.ceil(rows.length / PAGE_SIZE), 1)];
  const asked = parseInt(state.page, 10) || Math.floor(position / PAGE_SIZE) + 1;
  const page = Math.min(Math.max(asked, 1), pages);
  const hadFocus = byId("rows").contains(document.activeElement);
  showControls(state);
  byId("count").textContent = `${rows.length.toLocaleString("en")} of ${run.size.toLocaleString("en")} facts`;
  byId("rows").replaceChildren(...rows.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE).map((n) => listLine(run, n, state)));
  byId("page").textContent = pages > 1 ? `Page ${page} of ${pages}` : "";
  setLink("earlier", page > 1 && { ...state, page: page - 1 });
  setLink("later", page < pages && { ...state, page: page + 1 });
  setLink("clear", FILTERS.some((name) => state[name]) && { view: "facts", run: state.run });
  const absent = state.fact ? `This run has no fact ${state.fact}.` : rows.length ? "Choose a fact to see its images." : "No fact passes these filters.";
  const closed = hrefOf({ ...state, fact: null, page: page > 1 && page });
  byId("detail").replaceChildren(...(row === undefined ? [element("p", { class: "note" }, absent)] : storyOf(run, row, state, closed)));
  document.body.classList.toggle("open", row !== undefined);
  spreadTitles(byId("detail"));
  if (page !== shown.page) byId("rows").scrollTop = 0;
  if (state.fact !== shown.state.fact) byId("detail").scrollTop = 0;
  const line = byId("rows").children[(position < 0 ? shown.position : position) - (page - 1) * PAGE_SIZE]?.firstChild;
  const isTyping = form.contains(document.activeElement);
  if (!isTyping && (hadFocus || state.fact !== shown.state.fact)) {
    (narrow.matches && row !== undefined ? byId("detail") : line)?.focus();
  }
  Object.assign(shown, { rows, page, position });
}

function show() {
  const state = readState();
  for (const section of document.querySelectorAll("section")) {
    section.hidden = section.dataset.view !== state.view || (section.dataset.run ?? state.run) !== state.run;
  }
  for (const link of document.querySelectorAll("nav a")) {
    link.href = hrefOf({ view: link.dataset.view, run: state.run });
    link.ariaCurrent = link.dataset.view === state.view ? "page" : null;
  }
  runPicker.value = state.run;
  runPicker.disabled = !["overview", "facts"].includes(state.view);
  document.body.dataset.view = state.view;
  // The link that led here is hidden now, and must not take the keyboard's place with it.
  if (shown.state.view && state.view !== shown.state.view) document.querySelector("section:not([hidden])").focus({ preventScroll: true });
  if (state.view === "facts") showFacts(state);
  shown.state = state;
}

// Typing and stepping replace the last entry of the history, so that Back leaves them in one go.
function change(changes, replaces = false) {
  history[replaces ? "replaceState" : "pushState"](null, "", hrefOf({ ...readState(), ...changes }));
  show();
}

function step(by) {
  const { state, rows, page, position } = shown;
  const row = rows[position < 0 ? (page - 1) * PAGE_SIZE : position + by];
  if (row !== undefined) change({ fact: valueOf(runNumbered(state.run), "fact", row), page: null }, Boolean(state.fact));
}

function onKey(event) {
  if (shown.state.view !== "facts" || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input, select")) {
    if (event.key === "Escape") byId("rows").querySelector("a")?.focus();
    return;
  }
  const actions = { j: () => step(1), k: () => step(-1), m: () => byId("marks")?.click(), Escape: () => byId("close")?.click() };
  actions["/"] = () => {
    if (narrow.matches && shown.state.fact) change({ fact: null });
    form.elements.q.focus();
  };
  if (byId("rows").contains(event.target)) Object.assign(actions, { ArrowDown: actions.j, ArrowUp: actions.k });
  if (Object.hasOwn(actions, event.key)) {
    event.preventDefault();
    actions[event.key]();
  }
}

form.addEventListener("input", ({ target }) => {
  const flip = target.name === "from" ? { flip: target.value && (shown.state.flip ?? "any") } : {};
  change({ [target.name]: target.value, ...flip, page: null, fact: null }, target.name === "q" && Boolean(shown.state.q));
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  byId("rows").querySelector("a")?.focus();
});
runPicker.addEventListener("change", () => change({ run: runPicker.value, page: null }));
addEventListener("keydown", onKey);
addEventListener("hashchange", () => {
  const before = shown.state.view;
  show();
  if (shown.state.view !== before) scrollTo(0, 0);
});
form.elements.sort.append(...Object.entries(CHOICES.sort).map(([value, text]) => new Option(text, value)));
byId("facets").open = !narrow.matches;
show();
