"use strict";
const byId = (id) => document.getElementById(id);

for (const button of document.querySelectorAll(".enlarge")) {
  button.addEventListener("click", () => {
    const dialog = byId("enlarged");
    dialog.querySelector("img")?.remove();
    dialog.append(button.firstElementChild.cloneNode());
    dialog.showModal();
  });
}

// Viridis without its palest end, as in the figures.
function colour(shade) {
  const stops = [[68, 1, 84], [62, 74, 137], [42, 120, 142], [34, 168, 132], [155, 217, 60]];
  const place = shade * (stops.length - 1);
  const index = Math.min(Math.floor(place), stops.length - 2);
  const mixed = stops[index].map((low, c) => low + (stops[index + 1][c] - low) * (place - index));
  return `rgb(${mixed.map(Math.round)})`;
}

function startExplorer(subjects) {
  const HALF_WIDTH = 255, HALF_HEIGHT = 205, MILLISECONDS = 280, MOST_LABELS = 40;
  const [drawing, layer, context, words] = ["drawing", "layer", "context", "words"].map(byId);
  const still = matchMedia("(prefers-reduced-motion: reduce)");
  let frames, nodes, edges, points, animation;

  function set(element, attributes) {
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    return element;
  }

  function add(parent, tag, attributes = {}) {
    return parent.appendChild(set(document.createElementNS(drawing.namespaceURI, tag), attributes));
  }

  function draw() {
    nodes.forEach((node, index) => {
      const point = points[index];
      node.style.display = point ? "" : "none";
      if (point) set(node, { transform: `translate(${point.map((v) => v.toFixed(1))})` });
    });
    edges.forEach((edge, index) => {
      const [a, b] = frames.edges[index].map((node) => points[node]);
      edge.style.display = a && b ? "" : "none";
      if (a && b) set(edge, { x1: a[0], y1: a[1], x2: b[0], y2: b[1] });
    });
  }

  function describe(slider, text) {
    byId(`${slider.id}-value`).textContent = text;
    slider.setAttribute("aria-valuetext", text);
  }

  function move() {
    const depth = layer.valueAsNumber, span = context.valueAsNumber;
    const xs = frames.x[depth][span], ys = frames.y[depth][span];
    const reach = (values) => Math.max(1.2, ...values.map(Math.abs));
    const scale = Math.min(HALF_WIDTH / reach(xs), HALF_HEIGHT / reach(ys));
    const goals = xs.map((x, node) => (x === null ? null : [x * scale, -ys[node] * scale]));

    const note = depth === frames.scored ? " (scored)" : "";
    describe(layer, `${frames.layers[depth]} of ${frames.layers.at(-1)}${note}`);
    describe(context, `${frames.contexts[span].toLocaleString("en")} words`);
    byId("alignment").textContent = frames.alignment[depth][span]?.toFixed(2) ?? "undefined";
    const missing = goals.filter((goal) => !goal).length;
    byId("missing").textContent = missing
      ? `Not drawn: ${missing} of ${goals.length} words, which this stretch of the walk lacks.`
      : "";

    const starts = goals.map((goal, node) => points[node] ?? goal), began = performance.now();
    const duration = points.length && !still.matches ? MILLISECONDS : 0;
    cancelAnimationFrame(animation);
    (function step() {
      const time = duration ? Math.min(1, (performance.now() - began) / duration) : 1;
      const left = (1 - time) ** 3;
      points = goals.map((goal, n) => goal && goal.map((v, axis) => v + (starts[n][axis] - v) * left));
      draw();
      drawing.setAttribute("aria-busy", time < 1);
      if (time < 1) animation = requestAnimationFrame(step);
    })();
  }

  function showWords() {
    drawing.classList.toggle("wordless", !words.checked);
  }

  function choose() {
    frames = subjects[byId("subject").selectedIndex];
    const count = frames.labels.length, radius = Math.max(3.5, Math.min(9, 36 / Math.sqrt(count)));
    drawing.replaceChildren();
    const faintness = Math.max(0.15, Math.min(1, 12 / Math.sqrt(frames.edges.length)));
    edges = frames.edges.map(() => add(drawing, "line", { "stroke-opacity": faintness }));
    nodes = frames.labels.map((label, index) => {
      const node = add(drawing, "g");
      add(node, "title").textContent = label;
      add(node, "circle", { r: radius, fill: colour(frames.shades[index]) });
      add(node, "text", { y: -radius - 5 }).textContent = label;
      return node;
    });
    points = [];
    layer.max = frames.layers.length - 1;
    layer.value = frames.scored;
    context.max = frames.contexts.length - 1;
    context.value = context.max;
    words.checked = count <= MOST_LABELS;
    showWords();
    move();
  }

  byId("subject").addEventListener("change", choose);
  words.addEventListener("change", showWords);
  for (const slider of [layer, context]) slider.addEventListener("input", move);
  choose();
}

if (byId("frames")) startExplorer(JSON.parse(byId("frames").textContent));
