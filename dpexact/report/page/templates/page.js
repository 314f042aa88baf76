"use strict";
// The page reads in full without this script, which adds only controls.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

// Every frame was drawn from the library's values; a slider only chooses among them.
for (const slider of all(".slider")) {
  const input = slider.querySelector("input");
  const frames = all(".panels > div", slider.parentElement);
  slider.hidden = false;
  input.addEventListener("input", () => {
    const stop = input.dataset.stops.split(" ")[input.value];
    frames.forEach((frame, at) => (frame.hidden = at !== input.valueAsNumber));
    slider.querySelector("output").value = stop;
    input.setAttribute("aria-valuetext", stop);
  });
}

// Pointing at a step in a graph picks out the steps that it uses.
for (const graph of all(".graph")) {
  const tracks = all("path", graph);
  const links = all("a", graph);
  const pick = (label) => {
    const lit = tracks.filter((track) => track.dataset.target === label);
    const used = new Set(lit.map((track) => track.dataset.source));
    tracks.forEach((track) => track.classList.toggle("lit", lit.includes(track)));
    links.forEach((link) => link.classList.toggle("lit", used.has(link.dataset.step)));
  };
  for (const link of links) {
    for (const event of ["mouseenter", "focus"]) link.addEventListener(event, () => pick(link.dataset.step));
    for (const event of ["mouseleave", "blur"]) link.addEventListener(event, () => pick(null));
  }
}

for (const exercise of all(".exercise")) {
  const button = exercise.querySelector("button");
  const text = exercise.querySelector("pre");
  button.hidden = false;
  button.addEventListener("click", () => {
    getSelection().selectAllChildren(text);
    navigator.clipboard?.writeText(text.textContent).then(() => (button.textContent = "Copied"), () => {});
  });
}

// A formula that cannot break shrinks a little before it has to scroll.
function fit() {
  const formulas = all(".statement, .display");
  formulas.forEach((formula) => (formula.style.fontSize = ""));
  const scales = formulas.map((formula) => formula.clientWidth / formula.scrollWidth);
  formulas.forEach((formula, at) => {
    if (scales[at] < 1) formula.style.fontSize = `${Math.max(0.68, scales[at] * 0.96)}em`;
  });
}
let fitted = innerWidth;
addEventListener("load", () => document.fonts.ready.then(fit));
addEventListener("resize", () => {
  if (innerWidth !== fitted) fit();
  fitted = innerWidth;
});

// The contents mark the section that is being read.
const entries = new Map(all("nav a").map((link) => [link.getAttribute("href").slice(1), link]));
const reading = new IntersectionObserver(
  (changes) => {
    for (const change of changes.filter((change) => change.isIntersecting)) {
      entries.forEach((link, id) => link.classList.toggle("current", id === change.target.id));
    }
  },
  { rootMargin: "0px 0px -70% 0px" },
);
entries.forEach((_, id) => reading.observe(document.getElementById(id)));
