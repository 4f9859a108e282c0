// Zoom and search for the flame graph. Names only ever pass through textContent, so they stay text.
(function () {
  "use strict";

  /**
   * @typedef {object} Frame
   * @property {SVGElement} element
   * @property {string} name
   * @property {string} figures
   * @property {number} x Its start, as a fraction of the whole.
   * @property {number} width
   * @property {number} depth
   */

  const HINT = "Click a frame to zoom in, and press Escape to zoom out.";
  const NARROWEST_LABEL = 0.015;
  const status = /** @type {Element} */ (document.getElementById("status"));
  const matched = /** @type {Element} */ (document.getElementById("matched"));
  const search = /** @type {HTMLInputElement} */ (document.getElementById("search"));

  /** @type {Frame[]} */
  const frames = Array.from(document.querySelectorAll(".frame"), (node) => {
    const element = /** @type {SVGElement} */ (node);
    const [name, figures] = (element.children[0].textContent || "").split("\n");
    const { x, w, depth } = element.dataset;
    return { element, name, figures, x: Number(x), width: Number(w), depth: Number(depth) };
  });

  /**
   * Whether `inner` lies under or over `outer`. Its middle is used because edges are subject to rounding.
   * @param {Frame} outer
   * @param {Frame} inner
   * @returns {boolean}
   */
  function spans(outer, inner) {
    const middle = inner.x + inner.width / 2;
    return middle > outer.x && middle < outer.x + outer.width;
  }

  /** @param {Frame} target */
  function zoom(target) {
    for (const frame of frames) {
      const isAncestor = frame.depth < target.depth && spans(frame, target);
      const isInside = frame.depth >= target.depth && spans(target, frame);
      frame.element.classList.toggle("ancestor", isAncestor);
      frame.element.classList.toggle("hidden", !isAncestor && !isInside);
      if (!isAncestor && !isInside) continue;
      const width = isAncestor ? 1 : frame.width / target.width;
      frame.element.setAttribute("x", `${isAncestor ? 0 : (100 * (frame.x - target.x)) / target.width}%`);
      frame.element.setAttribute("width", `${100 * width}%`);
      frame.element.children[2].textContent = width >= NARROWEST_LABEL ? frame.name : "";
    }
  }

  function highlight() {
    const wanted = search.value.toLowerCase();
    const matches = frames.filter((frame) => {
      const isMatch = wanted !== "" && frame.depth > 0 && frame.name.toLowerCase().includes(wanted);
      frame.element.classList.toggle("match", isMatch);
      return isMatch;
    });
    // A match inside a match adds nothing.
    let share = 0;
    let coveredUntil = 0;
    for (const frame of matches.sort((a, b) => a.x - b.x)) {
      const end = frame.x + frame.width;
      share += Math.max(0, end - Math.max(frame.x, coveredUntil));
      coveredUntil = Math.max(coveredUntil, end);
    }
    matched.textContent = wanted === "" ? "" : `${(100 * share).toFixed(1)}% matched`;
  }

  for (const frame of frames) {
    frame.element.addEventListener("click", () => zoom(frame));
    frame.element.addEventListener("mouseenter", () => (status.textContent = `${frame.figures} · ${frame.name}`));
    frame.element.addEventListener("mouseleave", () => (status.textContent = HINT));
  }
  search.addEventListener("input", highlight);
  window.addEventListener("keydown", (event) => {
    if (event.key === "Escape") zoom(frames[0]);
    if (event.key === "/" && event.target !== search) {
      event.preventDefault();
      search.focus();
    }
  });
  status.textContent = HINT;
})();
