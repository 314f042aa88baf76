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

// A rule's formula stands in place of the link to it.
for (const link of all(".rule > a")) {
  link.replaceWith(document.getElementById(link.getAttribute("href").slice(1)).firstChild.cloneNode(true));
}
document.querySelector(".formulas")?.remove();

// Each row of a graph shows its step's statement. Pointing at it picks out the steps that it uses.
for (const graph of all(".graph")) {
  const links = all("a", graph);
  const tracks = all(".track", graph);
  for (const link of links) {
    const step = document.getElementById(link.getAttribute("href").slice(1));
    const statement = step.querySelector(".statement").cloneNode(true);
    all("a", statement).forEach((inner) => inner.replaceWith(...inner.childNodes));
    all("[id]", statement).forEach((inner) => inner.removeAttribute("id"));
    link.append(statement);
  }
  const pick = (row) => {
    const lit = tracks.filter((track) => +track.style.gridRowEnd === row);
    const used = lit.map((track) => links[track.style.gridRowStart - 1]);
    for (const part of [...tracks, ...links]) part.classList.toggle("lit", [...lit, ...used].includes(part));
  };
  links.forEach((link, at) => {
    for (const event of ["mouseenter", "focus"]) link.addEventListener(event, () => pick(at + 1));
    for (const event of ["mouseleave", "blur"]) link.addEventListener(event, () => pick(null));
  });
}

for (const command of all(".command")) {
  const [button, text] = command.children;
  button.hidden = false;
  button.addEventListener("click", () => {
    getSelection().selectAllChildren(text);
    navigator.clipboard?.writeText(text.textContent).then(() => (button.textContent = "Copied"), () => {});
  });
}

// A formula that cannot break shrinks before it has to scroll. All are read, then all are written.
const BOXES = ".statement, .display, .declarations, .choice, .line, .wide:not(.formula *)";
function fit() {
  for (let pass = 0; pass < 3; pass++) {
    const cut = all(BOXES).filter((box) => box.checkVisibility() && box.scrollWidth > box.clientWidth);
    const sizes = cut.map((box) => parseFloat(getComputedStyle(box).fontSize) * box.clientWidth / box.scrollWidth);
    cut.forEach((box, at) => (box.style.fontSize = `${Math.max(9, 0.98 * sizes[at])}px`));
  }
}
let fitting;
function fitSoon() {
  clearTimeout(fitting);
  fitting = setTimeout(fit);
}
let fitted = innerWidth;
addEventListener("load", () => document.fonts.ready.then(fit));
for (const event of ["toggle", "change"]) addEventListener(event, fitSoon, true);
addEventListener("resize", () => {
  if (innerWidth === fitted) return;
  fitted = innerWidth;
  all(BOXES).forEach((box) => (box.style.fontSize = ""));
  fitSoon();
});

// The contents mark the section that is being read, and keep it in sight, after a jump too.
const contents = document.querySelector("nav");
const entries = all("a", contents).map((link) => [link, document.getElementById(link.getAttribute("href").slice(1))]);
function follow() {
  const passed = entries.filter(([, heading]) => heading.getBoundingClientRect().top < innerHeight / 4);
  const current = passed.at(-1)?.[0];
  for (const [link] of entries) link.ariaCurrent = link === current ? "location" : null;
  const offset = (current?.offsetTop ?? 0) - contents.scrollTop;
  if (offset < 40 || offset > contents.clientHeight - 80) contents.scrollTop += offset - contents.clientHeight / 3;
}
addEventListener("scroll", follow, { passive: true });
contents.addEventListener("toggle", follow);
contents.addEventListener("click", (event) => event.target.closest("a") && contents.togglePopover(false));
