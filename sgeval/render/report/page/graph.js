// The reference graph and the drawing's, facing each other, with each node level with its partner.
// All is placed on one grid, where a line takes two rows, so that an edge can end in its middle.

const COLUMNS = { edges: [1, 5], nodes: [2, 4], match: 3 };
const LONGEST_RELATION = 16;

function hasFailed(run, row, side = "g") {
  return row !== null && row !== undefined && isIn(run, `failed_${side}`, row);
}

function partOf(run, state, text, row, kind) {
  const href = row !== null && factHref(run, row, state);
  return element("a", { class: `${kind}${hasFailed(run, row) ? " failed" : ""}`, href, title: text, tabindex: href && "-1" }, text);
}

function placed(made, column, first, last) {
  made.style.gridArea = `${first} / ${column} / ${last}`;
  return made;
}

// Each edge leaves its node on a line of its own, where its label goes. Those into one node share a lane and a line.
function layOut(lines, sides) {
  let row = 2;
  return lines.map((_, line) => {
    const slots = sides.map((edges) => [...edges.filter(([source]) => source === line), ...(edges.some(([, target]) => target === line) ? ["in"] : [])]);
    const size = Math.max(1, ...slots.map((own) => own.length));
    const first = row;
    row += 2 * size + 1;
    return { first, last: first + 2 * size, rowOf: (side, slot) => first + 1 + size - slots[side].length + 2 * slots[side].indexOf(slot) };
  });
}

function drawEdges(run, state, edges, side, places) {
  const lanes = [...new Set(edges.map(([, target]) => target))].sort((first, second) => first - second);
  return edges.map((edge) => {
    const [source, target, relation, row] = edge;
    const ends = [places[source].rowOf(side, edge), places[target].rowOf(side, "in")];
    const kind = `edge ${side ? "drawn" : "wanted"} ${source < target ? "down" : "up"}${hasFailed(run, row) ? " failed" : ""}`;
    const made = element("div", { class: kind, style: `--lane:${(lanes.length - 1 - lanes.indexOf(target)) / lanes.length}` }, partOf(run, state, pool[relation], row, "relation"));
    return placed(made, COLUMNS.edges[side], Math.min(...ends), Math.max(...ends));
  });
}

function edgeWidth(edges) {
  if (!edges.length) return "0";
  const longest = Math.min(Math.max(...edges.map(([, , relation]) => pool[relation].length)), LONGEST_RELATION);
  return `minmax(0, calc(${longest * 6.6 + 34}px + ${Math.min(new Set(edges.map(([, target]) => target)).size, 8) * 7}px))`;
}

function drawLine(run, state, [wanted, drawn], line, { first, last }) {
  const color = colorClass(wanted ? line : -1);
  const [left, right] = [wanted, drawn].map((node) => {
    if (!node) return null;
    const [label, row, values] = node;
    const parts = values.map(([value, own]) => partOf(run, state, pool[value], own, "value"));
    return element("div", { class: `node ${color}` }, partOf(run, state, pool[label], row, "label"), parts);
  });
  const rows = wanted ? [wanted[1], ...wanted[2].map(([, row]) => row)] : [];
  const lost = rows.find((row) => row !== null && valueOf(run, "g_status", row) === "no_output");
  // Matches are known only through facts, so a gap says nothing unless a fact gives its cause.
  const gap = () => element("div", { class: `node absent${lost === undefined ? "" : " failed"}` }, lost !== undefined && whyOf(run, lost, "g"));
  const nodes = [left ?? gap(), right ?? gap()];
  return [
    nodes.map((node, side) => placed(node, COLUMNS.nodes[side], first, last)),
    left && right && placed(element("div", { class: `match ${color}` }), COLUMNS.match, first, last),
  ];
}

function drawGraphs(run, state, [lines, ...edges], caption) {
  const sides = edges.map((own) => own ?? []);
  const places = layOut(lines, sides);
  const columns = `${edgeWidth(sides[0])} minmax(min(128px, 30%), 1fr) 26px minmax(min(128px, 30%), 1fr) ${edgeWidth(sides[1])}`;
  return element(
    "div",
    { class: "graphs", style: `grid-template-columns:${columns}` },
    element("h3", { class: "wanted" }, "Reference graph"),
    element("h3", { class: "drawn", title: caption }, caption),
    lines.map((nodes, line) => drawLine(run, state, nodes, line, places[line])),
    sides.map((own, side) => drawEdges(run, state, own, side, places)),
  );
}
