// The filters' form, which mirrors the state.

const form = document.getElementById("filters");
const facets = document.querySelector("#facets div");
const CONTROL_TITLES = { item: "Drawing", from: "Since run", flip: "Flipped", among: "Only", drawn: "Objects" };
const FILTERS = ["q", "failed", "among", "drawn", "from", "flip", ...FACETS, ...LINKED];

function control(name, options, isListed) {
  const select = element(
    "select",
    { name },
    element("option", { value: "" }, name === "from" ? "none" : "all"),
    options.map(([value, text]) => element("option", { value }, text)),
  );
  const title = CONTROL_TITLES[name] ?? name[0].toUpperCase() + name.slice(1);
  return element("label", { "data-listed": isListed }, element("span", {}, title), select);
}

function buildControls(run) {
  const fixed = (name, isListed = true) => control(name, Object.entries(CHOICES[name]), isListed);
  const rivals = run.rivals.map((number) => [String(number), data.runs[number].name]);
  const own = FACETS.map((name) => {
    const options = facetOptions(run, name);
    return control(name, options, options.length > (["cause", "key", "predicate"].includes(name) ? 0 : 1));
  });
  const flips = rivals.length ? [control("from", rivals, true), fixed("flip", false)] : [];
  const linked = LINKED.map((name) => control(name, [], false));
  facets.replaceChildren(...flips, fixed("failed"), ...own, ...linked, fixed("drawn"), fixed("among"));
  facets.run = run;
}

function showControls(state) {
  if (facets.run !== runNumbered(state.run)) buildControls(runNumbered(state.run));
  if (form.elements.q.value !== (state.q ?? "")) form.elements.q.value = state.q ?? "";
  form.elements.sort.value = chosen(state, "sort") ?? "";
  const applied = { ...state, from: earlierRun(state) && state.from, flip: earlierRun(state) && state.flip };
  for (const label of facets.children) {
    const select = label.lastChild;
    const value = (select.name in CHOICES ? chosen(applied, select.name) : applied[select.name]) ?? "";
    // A filter that a link set is always in sight, even if no fact passes it.
    if (![...select.options].some((option) => option.value === value)) select.add(new Option(value, value));
    select.value = value;
    label.classList.toggle("set", Boolean(value));
    label.hidden = !(value || label.hasAttribute("data-listed") || (select.name === "flip" && applied.from));
  }
  const set = [...facets.querySelectorAll(".set")].map((label) => `${label.firstChild.textContent}: ${label.lastChild.selectedOptions[0].text}`);
  document.querySelector("#facets summary").textContent = set.length ? `Filters (${set.join("; ")})` : "Filters";
}
