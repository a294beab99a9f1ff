// One fact: its line in the list, and its whole explanation.

const SIDE_TITLES = { g: "Drawn", u: "Answered" };
const LONGEST_SUMMARY = 200;

function clipped(text) {
  return text.length > LONGEST_SUMMARY ? `${text.slice(0, LONGEST_SUMMARY)}…` : text;
}

function titleOf(run, row) {
  return clipped(valueOf(run, "title", row) || valueOf(run, "fact", row));
}

function badge(run, row, side) {
  const mark = valueOf(run, `${side}_mark`, row);
  const [kind, sign] = mark === null ? ["none", ""] : isIn(run, `failed_${side}`, row) ? ["wrong", " ✗"] : ["right", " ✓"];
  const status = inWords(valueOf(run, `${side}_status`, row));
  return element("span", { class: `badge ${kind}`, title: status }, `${side} ${mark ?? (status === "unscored" ? "?" : "–")}${sign}`);
}

function listLine(run, row, state) {
  const fact = valueOf(run, "fact", row);
  const causes = SIDES.map((side) => inWords(valueOf(run, `${side}_cause`, row) ?? ""));
  const flips = earlierRun(state) ? flipsOf(run, row, earlierRun(state)).map(inWords) : [];
  const about = [valueOf(run, "scene", row), valueOf(run, "kind", row), ...flips, ...new Set(causes)].filter(Boolean);
  const link = element(
    "a",
    { href: hrefOf({ ...state, page: null, fact }), "aria-current": fact === state.fact && "true" },
    element("span", { class: "what" }, titleOf(run, row), element("small", {}, about.join(" · "))),
    SIDES.map((side) => badge(run, row, side)),
  );
  return element("li", {}, link);
}

function entries(...pairs) {
  const given = pairs.filter(([, value]) => value);
  return element("dl", {}, given.map(([term, value]) => [element("dt", {}, term), element("dd", {}, value)]));
}

// A cause says all that "no output" would.
function whyOf(run, row, side) {
  const [cause, reason, status] = ["cause", "reason", "status"].map((field) => valueOf(run, `${side}_${field}`, row));
  return [inWords(cause ?? (status === "scored" ? "" : status)), reason].filter(Boolean).join(": ");
}

function sideOf(run, row, side) {
  const [answer, judge] = ["answer", "judge"].map((field) => valueOf(run, `${side}_${field}`, row));
  const raw = side === "u" && valueOf(run, "u_reply", row);
  const why = whyOf(run, row, side);
  return element(
    "div",
    { class: "side" },
    element("h3", {}, `${SIDE_TITLES[side]} `, badge(run, row, side)),
    answer && element("blockquote", {}, answer),
    raw && element("details", {}, element("summary", {}, "Raw reply"), element("blockquote", {}, raw)),
    why && element("p", {}, why),
    judge && element("small", {}, `scored by ${judge}`),
  );
}

function replyOf(numbers) {
  const [about, judge, prompt, reply, error] = numbers.map((number) => pool[number]);
  return [
    element("small", {}, `${judge}, on ${about}`),
    element("blockquote", {}, reply || `No reply (${error ?? "it is empty"})`),
    prompt && element("details", {}, element("summary", {}, "Prompt"), element("blockquote", {}, prompt)),
  ];
}

function inOtherRuns(run, fact) {
  return run.rivals.flatMap((number) => {
    const [other, row] = [data.runs[number], rowOf(data.runs[number], fact)];
    if (row === undefined) return [];
    const name = element("a", { href: hrefOf({ view: "facts", run: String(number), fact }) }, other.name);
    const sides = SIDES.map((side) => [badge(other, row, side), " ", clipped(valueOf(other, `${side}_answer`, row) ?? "")]);
    return element("tr", {}, element("th", { scope: "row" }, name), sides.map((side) => element("td", { class: "text" }, side)));
  });
}

function marksSwitch(state) {
  const href = hrefOf({ ...state, marks: state.marks === "off" ? null : "off" });
  return element("a", { class: "marks", href }, state.marks === "off" ? "Show annotations" : "Hide annotations");
}

function storyOf(run, row, state, closed) {
  const value = (column) => valueOf(run, column, row);
  const tag = (name, text) => value(name) && element("a", { href: hrefOf({ view: "facts", run: state.run, [name]: value(name) }) }, text ?? value(name));
  const earlier = earlierRun(state);
  const before = earlier && rowOf(earlier, value("fact"));
  const nodes = value("nodes").map(([wanted, drawn]) => element("div", {}, `${pool[wanted]} → ${pool[drawn] ?? "nothing matched"}`));
  const [replies, others] = [value("replies").map(replyOf), inOtherRuns(run, value("fact"))];
  const scene = hrefOf({ view: "scenes", run: state.run, scene: value("scene") });
  const drawing = sceneNamed(run, value("scene")).drawings.find(({ rows }) => rows.includes(row));
  // A prompt has no photo, and then nothing is missing.
  const references = drawing.reference.length ? value("reference") : [];
  return [
    element("div", { class: "top" }, element("h2", {}, titleOf(run, row)), element("a", { id: "close", href: closed }, "Close")),
    element(
      "p",
      { class: "tags" },
      [element("a", { href: scene }, `scene ${value("scene")}`), tag("task"), tag("kind"), tag("quadrant", data.quadrants[value("quadrant")])],
      [tag("outcome", inWords(value("outcome") ?? "")), tag("flag"), value("pairing") === "proxy" && tag("pairing", "proxy pair, outside CCTA")],
      marksSwitch(state),
    ),
    element("div", { class: "sides" }, SIDES.map((side) => sideOf(run, row, side))),
    entries(["Gold", value("gold")], ["Question", value("question") !== titleOf(run, row) && value("question")]),
    element(
      "div",
      { class: state.marks === "off" ? "pictures unmarked" : "pictures" },
      drawSide(references, "Reference"),
      before !== undefined && drawSide(valueOf(earlier, "generated", before), earlier.name),
      drawSide(value("generated"), before === undefined ? "Generated" : run.name),
    ),
    entries(
      ["Prompt", drawing.prompt.length && promptOf(run, drawing)],
      ...value("check").map((line) => line.map((number) => pool[number])),
      ["Match", nodes.length && nodes],
      ["Judge", replies.length && replies],
      ["Other runs", others.length && element("table", {}, others)],
      ["Id", element("code", {}, value("fact"))],
    ),
  ];
}
