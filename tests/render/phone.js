(async () => {
  // What is wrong with the page once every panel is open, in any browser.
  const all = (selector) => [...document.querySelectorAll(selector)];
  const after = (target, event, action) =>
    new Promise((done) => (target.addEventListener(event, () => setTimeout(done), { once: true }), action()));
  await document.fonts.ready;
  all(".feedback").forEach((feedback) => (feedback.style.display = "block"));
  const closed = all("details:not([open])");
  await after(closed.at(-1), "toggle", () => closed.forEach((details) => (details.open = true)));

  const formulas = all("main math");
  const clips = (box) => getComputedStyle(box).overflowX !== "visible";
  const isCut = (formula) => {
    const { left, right } = formula.getBoundingClientRect();
    let box = formula.parentElement;
    while (box.tagName !== "MAIN" && !clips(box)) box = box.parentElement;
    const room = box.getBoundingClientRect();
    return left < Math.max(0, room.left) - 1.5 || right > Math.min(innerWidth, room.right) + 1.5;
  };
  const cut = formulas.filter(isCut).map((formula) => formula.textContent);
  const wrapped = formulas.filter((f) => new Set([...f.getClientRects()].map((box) => box.y)).size > 1);
  cut.push(...wrapped.map((formula) => formula.textContent));
  const tiny = formulas.filter((f) => parseFloat(getComputedStyle(f).fontSize) < 10).map((f) => f.textContent);

  const root = document.documentElement;
  const [button, nav] = [document.querySelector(".contents"), document.querySelector("nav")];
  const isOnTop = (element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  };
  await after(window, "scroll", () => scrollTo(0, root.scrollHeight / 2));
  const isInReach = isOnTop(button);
  await after(nav, "toggle", () => button.click());
  const contents = isInReach && isOnTop(nav.querySelector("[aria-current]"));
  const link = all("nav .level1 a")[10];
  await after(window, "scroll", () => link.click());
  const followed = link.ariaCurrent === "location" && !nav.checkVisibility();
  return { width: innerWidth, sideways: root.scrollWidth - root.clientWidth, cut, tiny, contents, followed };
})()
