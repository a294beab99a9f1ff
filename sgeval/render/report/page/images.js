// A picture with one fact's masks, titles and arrows. Shapes lie on a grid that is stretched over the picture.

function arrowBetween(start, end, bend, aspect) {
  // Worked out in true proportions, so that the head is not stretched.
  const [[x0, y0], [x1, y1]] = [start, end].map(([x, y]) => [x * aspect, y]);
  const length = Math.hypot(x1 - x0, y1 - y0) || 1;
  const [dx, dy, unit] = [(x1 - x0) / length, (y1 - y0) / length, 14 * aspect];
  const at = (along, aside) => [(x0 + dx * along - dy * aside) / aspect, y0 + dy * along + dx * aside];
  const [tip, aside] = [length - Math.min(unit * (2.5 + 5 * dx * dx), length / 4), bend * unit];
  const shaft = `M${at(0, aside)}L${at(tip - unit, aside)}`;
  const head = `M${at(tip, aside)}L${at(tip - 2.4 * unit, aside + unit)}L${at(tip - 2.4 * unit, aside - unit)}z`;
  const paths = [["casing", shaft], ["shaft", shaft], ["head", head]].map(([name, d]) => element("path", { class: name, d }));
  return { paths, middle: at(tip * 0.55, aside * 2) };
}

// A node that matches nothing has a colour below 0.
function colorClass(number) {
  return number < 0 ? "unmatched" : `color-${number % data.colors}`;
}

function titleAt([x, y], text, kind) {
  // Near an edge, a title shifts inwards.
  const [across, down] = [x, y].map((place) => (100 * place) / data.grid);
  const style = `left:${across}%;top:${down}%;translate:-${across}% -${down}%`;
  return element("span", { class: `title ${kind}`, style }, text);
}

// The middle of a box may show another object, or all there is to see of its own.
function titleIn([x, y], text, kind) {
  const [across, down] = [x, y].map((place) => (100 * place) / data.grid);
  const style = `left:${across}%;top:min(${down}%, 100% - 1lh);translate:min(0px, ${100 - across}cqw - 100%)`;
  return element("span", { class: `title ${kind}`, style }, text);
}

// Moves titles down until none covers another, or an arrow's head. It needs the page's layout, so it runs once they are shown.
function spreadTitles(parent) {
  for (const stage of parent.querySelectorAll(".stage")) {
    const bounds = stage.getBoundingClientRect();
    const taken = [...stage.querySelectorAll(".head")].map((head) => head.getBoundingClientRect());
    for (const title of stage.querySelectorAll(".title")) {
      const { left, right, top, bottom, height } = title.getBoundingClientRect();
      const isFree = (by) =>
        top + by >= bounds.top - 1 && bottom + by <= bounds.bottom + 1 &&
        taken.every((o) => right <= o.left || left >= o.right || bottom + by <= o.top || top + by >= o.bottom);
      const by = [0, 1, -1, 2, -2, 3, -3].map((steps) => steps * (height + 1)).find(isFree) ?? 0;
      title.style.marginTop = `${by}px`;
      taken.push({ left, right, top: top + by, bottom: bottom + by });
    }
  }
}

function drawPicture([picture, marks, arrows], caption) {
  const [address, width, height, remark] = pool[picture];
  const shapes = marks.map(([shape, color]) => {
    const [title, path, x, y, ...corner] = pool[shape];
    return { title, path, anchor: [x, y], corner, color: colorClass(color) };
  });
  const placed = shapes.filter((shape) => shape.path);
  const drawn = arrows
    .filter(([source, target]) => shapes[source].path && shapes[target].path)
    .map(([source, target, relation]) => ({
      relation,
      ...arrowBetween(shapes[source].anchor, shapes[target].anchor, arrows.length > 1 ? 1.2 : 0, width / height),
    }));
  const placeholder = (text) => element("span", { class: "placeholder" }, text);
  const image = address ? element("img", { src: address, alt: `${caption}: ${remark}` }) : placeholder(remark);
  image.addEventListener("error", () => image.replaceWith(placeholder(`${remark} is not in the assets folder`)));
  const overlay = element(
    "svg",
    { viewBox: `0 0 ${data.grid} ${data.grid}`, preserveAspectRatio: "none", "aria-hidden": "true" },
    placed.map((shape) => element("path", { class: `mask ${shape.color}`, d: shape.path })),
    drawn.map((arrow) => arrow.paths),
  );
  const titles = [
    placed.map((shape) => (shape.corner.length ? titleIn(shape.corner, shape.title, shape.color) : titleAt(shape.anchor, shape.title, shape.color))),
    drawn.map((arrow) => titleAt(arrow.middle, arrow.relation, "relation")),
  ];
  const isBlank = !address && !placed.length;
  const stage = element("div", { class: isBlank ? "stage blank" : "stage", style: `--aspect:${width / height}` });
  stage.append(image, overlay, ...titles.flat());
  return element("figure", {}, element("figcaption", { title: address && remark }, caption), stage);
}

function drawSide(pictures, caption) {
  return pictures.map((shown, at) => drawPicture(shown, pictures.length > 1 ? `${caption} ${at + 1}` : caption));
}
