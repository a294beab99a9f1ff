// One scene: its prompt, its pictures in every run, its graphs and its facts.

const FAILURES = { g: "not drawn right", u: "not answered right" };

function scenesOf(run) {
  run.unpacked ??= run.scenes.map(([name, means, parts]) => {
    const drawings = parts.map(([rows, ...numbers]) => {
      const [reference, generated, prompt, graphs] = numbers.map((number) => pool[number]);
      return { rows, reference, generated, prompt, graphs };
    });
    return { name: pool[name], means, drawings, rows: drawings.flatMap(({ rows }) => rows) };
  });
  return run.unpacked;
}

function sceneNamed(run, name) {
  run.named ??= new Map(scenesOf(run).map((scene) => [scene.name, scene]));
  return run.named.get(name);
}

function factHref(run, row, state) {
  return hrefOf({ view: "facts", run: String(data.runs.indexOf(run)), scene: valueOf(run, "scene", row), fact: valueOf(run, "fact", row), marks: state.marks });
}

function promptOf(run, { prompt }) {
  return prompt.map(([text, rows]) => {
    const failures = SIDES.map((side) => [side, rows.filter((row) => hasFailed(run, row, side))]).filter(([, own]) => own.length);
    const title = failures.flatMap(([side, own]) => own.map((row) => `${titleOf(run, row)} ${SIDE_TITLES[side]}: ${whyOf(run, row, side)}`));
    return failures.length ? element("mark", { class: failures.map(([side]) => side).join(" "), title: title.join("\n") }, text) : text;
  });
}

// Explains the marks that `parent` holds.
function keyOf(parent) {
  const used = SIDES.filter((side) => parent.querySelector(`.prompt mark.${side}`));
  return element("span", { class: "key" }, used.map((side) => element("mark", { class: side }, FAILURES[side])));
}

function meansOf(run, scene) {
  return SIDES.filter((_, at) => scene.means[at] !== null).map((side) => {
    const kind = scene.rows.some((row) => isIn(run, side, row) && hasFailed(run, row, side)) ? "wrong" : "right";
    return element("span", { class: `badge ${kind}`, title: `The mean ${side} of this scene` }, `${side.toUpperCase()} ${scene.means[SIDES.indexOf(side)]}`);
  });
}

function tallyOf(run, rows) {
  return `${rows.filter((row) => hasFailed(run, row, "either")).length} of ${counted(rows.length, "fact")} failed`;
}

// The same drawing in each run of the same data, in the runs' order.
function versionsOf(run, drawing) {
  const idOf = (own, { rows }) => ["task", "item"].map((column) => valueOf(own, column, rows[0])).join("\n");
  const numbers = [data.runs.indexOf(run), ...run.rivals].sort((first, second) => first - second);
  return numbers.flatMap((number) => {
    const own = data.runs[number];
    const found = sceneNamed(own, valueOf(run, "scene", drawing.rows[0]))?.drawings.find((other) => idOf(own, other) === idOf(run, drawing));
    return found ? [{ run: own, drawing: found, href: (state) => hrefOf({ ...state, run: String(number) }) }] : [];
  });
}

function scenePictures(run, drawing, versions, state) {
  const drawn = versions.flatMap((version) => {
    const name = versions.length > 1 ? version.run.name : "Generated";
    const figures = drawSide(version.drawing.generated, name);
    if (!figures.length && version.drawing.rows.some((row) => valueOf(version.run, "g_status", row) !== "not_measured")) {
      figures.push(element("figure", {}, element("figcaption", {}, name), element("div", { class: "stage blank" }, element("span", { class: "placeholder" }, "No image"))));
    }
    for (const figure of versions.length > 1 ? figures : []) {
      figure.classList.toggle("chosen", version.run === run);
      figure.firstChild.replaceChildren(element("a", { href: version.href(state), title: name }, figure.firstChild.textContent));
      figure.append(element("small", {}, tallyOf(version.run, version.drawing.rows)));
    }
    return figures;
  });
  const figures = [...drawSide(drawing.reference, "Reference"), ...drawn];
  return figures.length > 0 && element("div", { class: `card pictures${state.marks === "off" ? " unmarked" : ""}`, style: `--count:${figures.length}` }, figures);
}

function verdictOf(run, row, side, state) {
  if (row === undefined) return element("td", {}, "–");
  const [answer, why] = [clipped(valueOf(run, `${side}_answer`, row) ?? ""), whyOf(run, row, side)];
  const said = element("span", {}, answer, answer && why && " ", why && element("small", {}, clipped(why)));
  return element("td", {}, element("a", { class: "verdict", href: factHref(run, row, state), tabindex: "-1" }, badge(run, row, side), said));
}

// Failed facts come first. A side that no run measured has no column.
function factTable(run, drawing, versions, state) {
  const isMeasured = (side) => versions.some((version) => version.drawing.rows.some((row) => valueOf(version.run, `${side}_status`, row) !== "not_measured"));
  const columns = SIDES.filter(isMeasured).flatMap((side) => versions.map((version) => [side, version.run]));
  const rows = [true, false].flatMap((failed) => drawing.rows.filter((row) => hasFailed(run, row, "either") === failed));
  const heads = columns.map(([side, own]) => element("th", { scope: "col" }, SIDE_TITLES[side], versions.length > 1 && ` by ${own.name}`));
  const lines = rows.map((row) => {
    const [title, question] = [titleOf(run, row), valueOf(run, "question", row)];
    const isAsked = question && isMeasured("u") && !valueOf(run, "title", row).includes(question);
    const [gold, isProxy] = [valueOf(run, "gold", row), isIn(run, "proxy", row)];
    // A sentence states its own gold, and a question does not.
    const needsGold = gold && (isProxy || title !== valueOf(run, "statement", row) || title === question);
    const remarks = [isAsked && clipped(question), needsGold && `Gold: ${clipped(gold)}`, isProxy && "proxy pair"].filter(Boolean);
    const fact = element("th", { scope: "row" }, element("a", { href: factHref(run, row, state) }, title), " ", element("small", {}, remarks.join(" · ")));
    return element("tr", {}, fact, columns.map(([side, own]) => verdictOf(own, rowOf(own, valueOf(run, "fact", row)), side, state)));
  });
  const head = element("thead", {}, element("tr", {}, element("th", { scope: "col" }, "Fact"), heads));
  return element("div", { class: "card facts" }, element("table", {}, head, element("tbody", {}, lines)));
}

function drawingOf(run, scene, drawing, state) {
  const versions = versionsOf(run, drawing);
  const [task, item] = ["task", "item"].map((column) => valueOf(run, column, drawing.rows[0]));
  const prompt = drawing.prompt.length > 0 && element("div", { class: "card asked" }, element("p", { class: "prompt" }, promptOf(run, drawing)));
  if (prompt) prompt.prepend(element("h3", {}, "Prompt", keyOf(prompt)));
  const graphs = drawing.graphs && drawGraphs(run, state, drawing.graphs, versions.length > 1 ? run.name : "Generated graph");
  return element(
    "div",
    { class: "drawing" },
    scene.drawings.length > 1 && element("h2", {}, `${task}: ${item}`),
    prompt,
    element("div", { class: "compared" }, scenePictures(run, drawing, versions, state), graphs && element("div", { class: "card matched" }, graphs)),
    factTable(run, drawing, versions, state),
  );
}

// `scenes` are those that the gallery lists.
function scenePage(run, scene, scenes, state) {
  const position = scenes.indexOf(scene);
  const neighbour = (by, text) => position >= 0 && scenes[position + by] && element("a", { href: hrefOf({ ...state, scene: scenes[position + by].name }) }, text);
  const page = Math.floor(position / TILES) + 1;
  const all = element("a", { id: "all-scenes", href: hrefOf({ ...state, scene: null, page: page > 1 && page }) }, "All scenes");
  const own = new Set(scene.rows.map((row) => valueOf(run, "task", row)));
  const tasks = new Set(run.columns.task).size > 1 ? [...own].filter((task) => !scene.name.startsWith(task)) : [];
  const place = position >= 0 && element("span", {}, `${position + 1} of ${scenes.length}`);
  return [
    element(
      "div",
      { class: "heading" },
      element("h1", {}, `Scene ${scene.name}`),
      meansOf(run, scene),
      element("small", {}, [tallyOf(run, scene.rows), ...tasks].join(" · ")),
      element("p", {}, marksSwitch(state), all, neighbour(-1, "← Worse"), place, neighbour(1, "Better →")),
    ),
    ...scene.drawings.map((drawing) => drawingOf(run, scene, drawing, state)),
  ];
}
