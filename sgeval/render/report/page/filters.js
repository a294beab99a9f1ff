// Which of a run's facts the state asks for, and in what order.

const SIDES = ["g", "u"];
const SIDED = ["cause", "status"];
const FACETS = ["quadrant", "outcome", ...SIDED, "kind", "task", "label", "key", "predicate", "flag", "pairing"];
// These have too many values for a list, so they appear only when a link sets them.
const LINKED = ["scene", "item", "gold"];
const SEARCHED = ["statement", "question", "gold", "g_answer", "u_answer", "g_cause", "u_cause", "scene"];
// A shorter word would start some fact's id by chance.
const SHORTEST_ID = 6;
const CHOICES = {
  failed: { either: "either side", g: "drawing", u: "answer" },
  among: { paired: "paired", g: "with a g", u: "with a u", proxy: "proxy pairs", pooled: "no proxy pairs" },
  drawn: { matched: "all drawn (matched)", unmatched: "not all drawn" },
  flip: { any: "any way", g: "g", g_lost: "g lost", g_gained: "g gained", u: "u", u_lost: "u lost", u_gained: "u gained" },
  sort: { aw_ccta: "Lowest AW-CCTA first", ccta: "Lowest CCTA first", g: "Lowest g first", u: "Lowest u first" },
};

function chosen(state, name) {
  return Object.hasOwn(CHOICES[name], state[name] ?? "") ? state[name] : null;
}

function facetValue(run, name, row) {
  return valueOf(run, name, row) ?? (name === "flag" ? "none" : null);
}

// A cause or a status may name its side, as in `g:missing_object`.
function facetTest(run, name, wanted) {
  if (!SIDED.includes(name)) return (row) => facetValue(run, name, row) === wanted;
  const [, side, value] = wanted.match(/^(?:([gu]):)?(.*)$/s);
  const columns = (side ? [side] : SIDES).map((each) => `${each}_${name}`);
  return (row) => columns.some((column) => valueOf(run, column, row) === value);
}

// Made as the page loads, so that the first search is as quick as the next.
const lowered = pool.map((value) => (typeof value === "string" && !value.startsWith("data:") ? searchable(value) : ""));

function searchable(text) {
  return text.toLowerCase().replace(/[\s_]+/g, " ");
}

// Its words, and its phrases in quotation marks. The last mark may be yet to be typed.
function termsOf(query = "") {
  const found = [...query.matchAll(/["“”]([^"“”]*)["“”]?|[^\s"“”]+/g)];
  return found.map(([word, phrase]) => searchable(phrase ?? word).trim()).filter(Boolean);
}

// Texts recur from fact to fact, so the word is sought in the pool, which holds each once.
function wordTest(run, word) {
  const holds = new Uint8Array(lowered.length);
  for (let number = 0; number < holds.length; number++) holds[number] = lowered[number].includes(word);
  const found = new Uint8Array(run.size);
  for (const column of SEARCHED) {
    const numbers = run.columns[column];
    for (let row = 0; row < found.length; row++) found[row] |= holds[numbers[row]];
  }
  const isId = (row) => word.length >= SHORTEST_ID && lowered[run.columns.fact[row]].startsWith(word);
  return (row) => found[row] || isId(row);
}

// "lost" is right in the earlier run and wrong in this one. A side that either run did not score has not flipped.
function flipsOf(run, row, earlier) {
  const before = rowOf(earlier, valueOf(run, "fact", row));
  if (before === undefined) return [];
  return SIDES.filter((side) => isIn(run, side, row) && isIn(earlier, side, before))
    .filter((side) => isIn(run, `failed_${side}`, row) !== isIn(earlier, `failed_${side}`, before))
    .map((side) => `${side}_${isIn(run, `failed_${side}`, row) ? "lost" : "gained"}`);
}

function earlierRun(state) {
  const earlier = runNumbered(state.from);
  return earlier && runNumbered(state.run).rivals.includes(data.runs.indexOf(earlier)) ? earlier : undefined;
}

function selectRows(state) {
  const [run, earlier] = [runNumbered(state.run), earlierRun(state)];
  const [failed, among, drawn, flip, order] = ["failed", "among", "drawn", "flip", "sort"].map((name) => chosen(state, name));
  const tests = [...FACETS, ...LINKED].filter((name) => state[name]).map((name) => facetTest(run, name, state[name]));
  if (failed) tests.push((row) => isIn(run, `failed_${failed}`, row));
  for (const set of [among, drawn].filter(Boolean)) tests.push((row) => isIn(run, set, row));
  tests.push(...termsOf(state.q).map((word) => wordTest(run, word)));
  if (earlier && flip) tests.push((row) => flipsOf(run, row, earlier).some((way) => flip === "any" || way.startsWith(flip)));
  const rows = tests.reduce((left, test) => left.filter(test), [...run.columns.fact.keys()]);
  if (!order) return rows;
  // Scores have few values, so it is quicker to sort those than the rows.
  const byScore = new Map();
  for (const row of rows) {
    const score = valueOf(run, order, row) ?? Infinity;
    (byScore.get(score) ?? byScore.set(score, []).get(score)).push(row);
  }
  return [...byScore.keys()].sort((first, second) => first - second).flatMap((score) => byScore.get(score));
}

function facetOptions(run, name) {
  const values = (column) => [...new Set(run.columns[column])].map((number) => pool[number]).filter(Boolean).sort();
  if (name === "quadrant") return Object.entries(data.quadrants);
  if (name === "flag") return values(name).length ? ["none", ...values(name)].map((v) => [v, inWords(v)]) : [];
  if (!SIDED.includes(name)) return values(name).map((value) => [value, name === "outcome" ? inWords(value) : value]);
  return SIDES.flatMap((side) => values(`${side}_${name}`).map((v) => [`${side}:${v}`, `${side}: ${inWords(v)}`]));
}
