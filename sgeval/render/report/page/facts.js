// The list of facts, beside the chosen one.

const PAGE_SIZE = 50;
const listed = { state: {}, rows: [], page: 0, position: -1 };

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
  if (page !== listed.page) byId("rows").scrollTop = 0;
  if (state.fact !== listed.state.fact) byId("detail").scrollTop = 0;
  const line = byId("rows").children[(position < 0 ? listed.position : position) - (page - 1) * PAGE_SIZE]?.firstChild;
  const isTyping = form.contains(document.activeElement);
  if (!isTyping && (hadFocus || state.fact !== listed.state.fact)) {
    (narrow.matches && row !== undefined ? byId("detail") : line)?.focus();
  }
  Object.assign(listed, { state, rows, page, position });
}

function stepFact(by) {
  const { state, rows, page, position } = listed;
  const row = rows[position < 0 ? (page - 1) * PAGE_SIZE : position + by];
  if (row !== undefined) change({ fact: valueOf(runNumbered(state.run), "fact", row), page: null }, Boolean(state.fact));
}

const factsView = {
  form,
  list: byId("rows"),
  show: showFacts,
  step: stepFact,
  close: () => byId("close")?.click(),
  uncoverSearch: () => narrow.matches && listed.state.fact && change({ fact: null }),
};

form.addEventListener("input", ({ target }) => {
  const flip = target.name === "from" ? { flip: target.value && (listed.state.flip ?? "any") } : {};
  change({ [target.name]: target.value, ...flip, page: null, fact: null }, target.name === "q" && Boolean(listed.state.q));
});
form.elements.sort.append(...Object.entries(CHOICES.sort).map(([value, text]) => new Option(text, value)));
byId("facets").open = !narrow.matches;
