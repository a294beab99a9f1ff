// A run's scenes as tiles, or the chosen one in full.

const TILES = 48;
const sceneSearch = byId("scene-search");
const tiled = { state: {}, scenes: [], page: 1 };

function selectScenes(run, query) {
  const tests = termsOf(query).map((term) => {
    const isInFact = wordTest(run, term);
    const isInPrompt = ({ prompt }) => searchable(prompt.map(([text]) => text).join("")).includes(term);
    return (scene) => scene.rows.some(isInFact) || scene.drawings.some(isInPrompt);
  });
  return tests.reduce((left, test) => left.filter(test), scenesOf(run));
}

// It shows the scene's drawing with most failures, and its first failed fact in want of a prompt.
function tileOf(run, scene, state) {
  const failures = ({ rows }) => rows.filter((row) => hasFailed(run, row, "either"));
  const drawing = scene.drawings.reduce((worst, other) => (failures(other).length > failures(worst).length ? other : worst));
  const [reference, generated] = [drawing.reference, drawing.generated].map((side) => side.length && pool[side.at(-1)[0]][0]);
  const images = [[generated, "generated"], [reference, "reference"]].filter(([address]) => address).map(([src, name]) => {
    const image = element("img", { src, class: name, alt: `The ${name} image`, loading: "lazy" });
    image.addEventListener("error", () => image.remove());
    return image;
  });
  const text = drawing.prompt.length ? promptOf(run, drawing) : titleOf(run, failures(drawing)[0] ?? drawing.rows[0]);
  const link = element(
    "a",
    { class: "card", href: hrefOf({ ...state, page: null, scene: scene.name }) },
    element("span", { class: "thumbs" }, !generated && element("small", {}, "No generated image"), images),
    element("span", { class: "prompt" }, text),
    element("small", {}, element("b", {}, scene.name), ` · ${tallyOf(run, scene.rows)}`),
    element("span", { class: "means" }, meansOf(run, scene)),
  );
  return element("li", {}, link);
}

function showGallery(run, scenes, state) {
  const pages = Math.max(Math.ceil(scenes.length / TILES), 1);
  const page = Math.min(Math.max(parseInt(state.page, 10) || 1, 1), pages);
  if (sceneSearch.elements.q.value !== (state.q ?? "")) sceneSearch.elements.q.value = state.q ?? "";
  byId("scene-count").textContent = `${scenes.length.toLocaleString("en")} of ${counted(run.scenes.length, "scene")}`;
  byId("tiles").replaceChildren(...scenes.slice((page - 1) * TILES, page * TILES).map((scene) => tileOf(run, scene, state)));
  byId("gallery-key").replaceChildren(keyOf(byId("tiles")));
  byId("scene-page").textContent = pages > 1 ? `Page ${page} of ${pages}` : "";
  setLink("worse", page > 1 && { ...state, page: page - 1 });
  setLink("better", page < pages && { ...state, page: page + 1 });
  tiled.page = page;
}

function showScenes(state) {
  const run = runNumbered(state.run);
  const [scenes, scene] = [selectScenes(run, state.q), sceneNamed(run, state.scene)];
  const absent = state.scene ? [element("p", { class: "warnings" }, `This run has no scene ${state.scene}.`)] : [];
  byId("gallery").hidden = Boolean(state.scene);
  byId("scene").replaceChildren(...(scene ? scenePage(run, scene, scenes, state) : absent));
  if (state.scene) spreadTitles(byId("scene"));
  else showGallery(run, scenes, state);
  Object.assign(tiled, { state, scenes });
}

function stepScene(by) {
  const { state, scenes, page } = tiled;
  const next = scenes[state.scene ? scenes.findIndex(({ name }) => name === state.scene) + by : (page - 1) * TILES];
  if (next) change({ scene: next.name, page: null }, Boolean(state.scene));
}

const scenesView = {
  form: sceneSearch,
  list: byId("tiles"),
  show: showScenes,
  step: stepScene,
  close: () => byId("all-scenes")?.click(),
  uncoverSearch: () => tiled.state.scene && change({ scene: null }),
};

sceneSearch.addEventListener("input", ({ target }) => change({ q: target.value, page: null }, Boolean(tiled.state.q)));
