"use strict";
const byId = (id) => document.getElementById(id);
const sheet = JSON.parse(byId("sheet").textContent);
const cards = sheet.cards;
const SIDES = ["drawing", "answer"];
const KEYS = { 1: "right", 2: "close", 3: "wrong", 4: "unsure" };
// A step is one side of one card.
const steps = cards.flatMap((card, place) => SIDES.filter((side) => card[side]).map((side) => ({ card, place, side })));

let marks = {};
let isKept = true;
let current = 0;

const keyOf = ({ card, side }) => `${side} ${card.id}`;
const markOf = (step) => marks[keyOf(step)];
const firstUnmarked = () => steps.findIndex((step) => !markOf(step));

function restore() {
  try {
    if (isKept) marks = JSON.parse(localStorage.getItem(sheet.storage)) ?? {};
  } catch {
    isKept = false;
  }
}

function store() {
  try {
    localStorage.setItem(sheet.storage, JSON.stringify(marks));
  } catch {
    isKept = false;
  }
}

function mark(index, value) {
  restore(); // another tab may have added marks
  marks[keyOf(steps[index])] = value;
  store();
  go(value ? index + 1 : index);
}

function go(index) {
  current = Math.min(Math.max(index, 0), steps.length - 1);
  show();
  const box = byId(steps[current].side);
  const isUnder = getComputedStyle(byId("fact")).position === "sticky";
  box.style.scrollMarginTop = `${isUnder ? byId("fact").offsetHeight : 0}px`;
  box.scrollIntoView({ block: "nearest" });
}

function turn(pages) {
  const index = steps.findIndex((step) => step.place === steps[current].place + pages);
  if (index >= 0) go(index);
}

function showPictures(id, numbers, name) {
  const images = numbers.map((number) => Object.assign(new Image(), { src: sheet.pictures[number], alt: name }));
  for (const image of images) image.onclick = () => image.classList.toggle("enlarged");
  byId(id).replaceChildren(...images);
}

function show() {
  const { card, place, side } = steps[current];
  for (const field of ["statement", "question", "gold"]) byId(field).textContent = card[field] || "–";
  byId("source").hidden = !card.reference.length;
  showPictures("reference", card.reference, "The source");
  showPictures("drawing-shown", card.drawing ?? [], "The model's image");
  byId("answer-shown").textContent = card.answer;
  for (const name of SIDES) {
    byId(name).hidden = !card[name];
    byId(name).classList.toggle("current", name === side);
  }
  for (const button of document.querySelectorAll("[data-mark]")) {
    button.setAttribute("aria-pressed", markOf({ card, side: button.dataset.side }) === button.dataset.mark);
  }
  const open = new Set(steps.filter((step) => !markOf(step)).map((step) => step.place)).size;
  byId("place").textContent = `Fact ${place + 1} of ${cards.length}; ${cards.length - open} labelled`;
  Object.assign(byId("progress"), { max: cards.length, value: cards.length - open });
  byId("previous").disabled = place === 0;
  byId("next").disabled = place === cards.length - 1;
  byId("unmarked").disabled = !open;
  byId("notice").hidden = isKept && open > 0;
  byId("notice").textContent = isKept
    ? `All labelled. Save the CSV, then run: sgeval review RUN --labels ${sheet.file}`
    : "This browser does not keep the labels. Save the CSV before you close or reload the page.";
}

// No text of the model's goes into the file, so a spreadsheet finds no formula in it.
function save() {
  const rows = cards.map((card) => [
    sheet.name,
    `"${card.id.replaceAll('"', '""')}"`,
    ...SIDES.map((side) => (card[side] ? markOf({ card, side }) ?? "" : "n/a")),
  ]);
  const text = [["sheet", "fact", ...SIDES], ...rows].map((row) => row.join(",") + "\r\n").join("");
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: sheet.file }).click();
}

function clear() {
  if (!confirm("Remove every label that this browser keeps for this sheet?")) return;
  marks = {};
  store();
  go(0);
}

const resume = () => go(firstUnmarked() < 0 ? current : firstUnmarked());
const ACTIONS = {
  arrowleft: () => turn(-1),
  arrowright: () => turn(1),
  arrowup: () => go(current - 1),
  arrowdown: () => go(current + 1),
  0: () => mark(current, undefined),
  f: resume,
  s: save,
};

byId("previous").onclick = ACTIONS.arrowleft;
byId("next").onclick = ACTIONS.arrowright;
byId("unmarked").onclick = resume;
byId("save").onclick = save;
byId("clear").onclick = clear;
for (const button of document.querySelectorAll("[data-mark]")) {
  const isOwn = (step) => step.place === steps[current].place && step.side === button.dataset.side;
  // The button now stands for the next fact, so neither a double click nor Space or Enter may press it again.
  button.onclick = (event) => {
    if (event.detail < 2) mark(steps.findIndex(isOwn), button.dataset.mark);
    button.blur();
  };
}
addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey || !(KEYS[key] || ACTIONS[key])) return;
  event.preventDefault();
  // A key that is held down must not mark facts that nobody has seen.
  if (event.repeat && !key.startsWith("arrow")) return;
  if (KEYS[key]) mark(current, KEYS[key]);
  else ACTIONS[key]();
});
addEventListener("storage", () => {
  restore();
  show();
});
addEventListener("beforeunload", (event) => isKept || event.preventDefault());

restore();
resume();
