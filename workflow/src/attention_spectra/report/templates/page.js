// The report's script. It opens and narrows verdicts, enlarges figures, and runs the explorer.
"use strict";
const byId = (id) => document.getElementById(id);
const withCommas = (number) => number.toLocaleString("en");

// `#<claim>` stands for that claim's first verdict, which is marked as if it were the target.
function openClaim() {
  const firstVerdicts = new Map(Object.entries(JSON.parse(byId("first-verdicts").textContent)));
  const verdict = byId(firstVerdicts.get(location.hash.slice(1)));
  document.querySelector(".marked")?.classList.remove("marked");
  verdict?.classList.add("marked");
  verdict?.scrollIntoView();
}
addEventListener("hashchange", openClaim);
addEventListener("load", openClaim);

// Show only the verdicts that have the chosen outcome, and each typed word in their claim or subject.
function narrowVerdicts() {
  const { outcome, words, count } = byId("narrow").elements;
  const wanted = words.value.toLowerCase().split(/\s+/);
  const verdicts = [...document.querySelectorAll("#verdicts .claim")];
  for (const verdict of verdicts) {
    const wording = verdict.closest(".statement").querySelector(".wording");
    const text = `${wording.textContent} ${verdict.querySelector("a").textContent}`.toLowerCase();
    const hasOutcome = !outcome.value || verdict.dataset.verdict === outcome.value;
    verdict.hidden = !(hasOutcome && wanted.every((word) => text.includes(word)));
  }
  for (const group of document.querySelectorAll("#verdicts :is(.statement, .study)")) {
    group.hidden = !group.querySelector(".claim:not([hidden])");
  }
  count.value = `${verdicts.filter((verdict) => !verdict.hidden).length} of ${verdicts.length} verdicts`;
}
byId("narrow").hidden = false;
byId("narrow").addEventListener("input", narrowVerdicts);
byId("narrow").addEventListener("submit", (event) => event.preventDefault());
narrowVerdicts();

// An enlarged figure is an entry in the browser's history, so that Back closes it.
const enlarged = byId("enlarged");
for (const button of document.querySelectorAll(".enlarge")) {
  button.addEventListener("click", () => {
    enlarged.querySelector("img")?.remove();
    enlarged.append(button.firstElementChild.cloneNode());
    enlarged.showModal();
    enlarged.scrollTo(0, 0);
    history.pushState({ ...history.state, isEnlarged: true }, "");
  });
}
addEventListener("popstate", () => enlarged.close());
enlarged.addEventListener("close", () => {
  if (history.state?.isEnlarged) history.back();
});

// Open every <details> while printing, since a reader cannot open them on paper.
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details:not([open])");
  for (const details of closed) details.open = true;
  const closeAgain = () => {
    for (const details of closed) details.open = false;
  };
  addEventListener("afterprint", closeAgain, { once: true });
});

// Map a shade from 0 to 1 to a colour of viridis, without its palest end, as in the figures.
function colour(shade) {
  const stops = [[68, 1, 84], [62, 74, 137], [42, 120, 142], [34, 168, 132], [155, 217, 60]];
  const position = shade * (stops.length - 1);
  const index = Math.min(Math.floor(position), stops.length - 2);
  const rgb = interpolate(stops[index], stops[index + 1], position - index);
  return `rgb(${rgb.map(Math.round)})`;
}

// Return the vector that lies this fraction of the way from `start` to `end`.
function interpolate(start, end, fraction) {
  return start.map((value, axis) => value * (1 - fraction) + end[axis] * fraction);
}

function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
}

function appendSvg(parent, tag, attributes = {}) {
  const element = document.createElementNS(parent.namespaceURI, tag);
  setAttributes(element, attributes);
  return parent.appendChild(element);
}

// The explorer draws one subject's words at the layer and window that the reader chooses.
// Each of `subjects` is an object made by `explorer_frames` in explorer.py.
function startExplorer(subjects) {
  const HALF_WIDTH = 255, HALF_HEIGHT = 205; // of the area for nodes, in the SVG's units
  const MIN_EXTENT = 120; // in the data's units, so that a tight cluster is not blown up
  const ANIMATION_MILLISECONDS = 280;
  const MAX_LABELS = 40; // with more nodes, the words start hidden
  const VIEW_PREFIX = "#explorer?";
  const drawing = byId("drawing");
  const subjectMenu = byId("subject");
  const layerSlider = byId("layer");
  const windowSlider = byId("context");
  const wordsCheckbox = byId("words");
  const form = subjectMenu.form;
  const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

  // The reader's choices, in terms that carry over to another subject: `depth` is a fraction of the
  // layers, and `context` a number of words. A choice not yet made takes the subject's default.
  const choices = { subject: subjects[0].subject, view: "whole", ...history.state?.choices };
  let subject; // the one that is shown
  let nodeElements, edgePath;
  let positions; // where each node is now, as [x, y], or null if the window lacks its word
  let animation;

  function createElements() {
    const radius = Math.max(3.5, Math.min(9, 36 / Math.sqrt(subject.labels.length)));
    const opacity = Math.max(0.3, Math.min(1, 12 / Math.sqrt(subject.edges.length)));
    drawing.replaceChildren();
    edgePath = appendSvg(drawing, "path", { "stroke-opacity": opacity });
    nodeElements = subject.labels.map((label, node) => {
      const group = appendSvg(drawing, "g");
      appendSvg(group, "title").textContent = label;
      appendSvg(group, "circle", { r: radius, fill: colour(subject.shades[node]) });
      appendSvg(group, "text", { y: -radius - 5 }).textContent = label;
      return group;
    });
    positions = [];
  }

  function drawPositions() {
    nodeElements.forEach((element, node) => {
      const position = positions[node];
      element.style.display = position ? "" : "none";
      if (position) {
        element.setAttribute("transform", `translate(${position.map((value) => value.toFixed(1))})`);
      }
    });
    const segments = subject.edges
      .filter(([start, end]) => positions[start] && positions[end])
      .map(([start, end]) => `M${positions[start]}L${positions[end]}`);
    edgePath.setAttribute("d", segments.join(""));
  }

  // Return where each node belongs in the chosen view, scaled to fill the drawing.
  function targetPositions(layer, windowIndex) {
    const view = subject.views[form.elements.view.value];
    const xs = view.x[layer][windowIndex], ys = view.y[layer][windowIndex];
    const extent = (values) => Math.max(MIN_EXTENT, ...values.map(Math.abs));
    const scale = Math.min(HALF_WIDTH / extent(xs), HALF_HEIGHT / extent(ys));
    return xs.map((x, node) => (x === null ? null : [x * scale, -ys[node] * scale]));
  }

  function animateTo(targets) {
    const starts = targets.map((target, node) => positions[node] ?? target);
    const animated = positions.length > 0 && !reducedMotion.matches;
    const startTime = performance.now();

    function drawFrame() {
      const elapsed = performance.now() - startTime;
      const progress = animated ? Math.min(1, elapsed / ANIMATION_MILLISECONDS) : 1;
      const eased = 1 - (1 - progress) ** 3;
      positions = targets.map((target, node) => (target ? interpolate(starts[node], target, eased) : null));
      drawPositions();
      drawing.setAttribute("aria-busy", progress < 1);
      if (progress < 1) animation = requestAnimationFrame(drawFrame);
    }

    cancelAnimationFrame(animation);
    drawFrame();
  }

  function labelSlider(slider, text) {
    byId(`${slider.id}-value`).textContent = text;
    slider.setAttribute("aria-valuetext", text);
  }

  function labelSliders(layer, windowIndex) {
    const scored = layer === subject.scored ? " (scored)" : "";
    labelSlider(layerSlider, `${subject.layers[layer]} of ${subject.layers.at(-1)}${scored}`);
    const firstWord = withCommas(subject.starts[windowIndex] + 1);
    const lastWord = withCommas(subject.contexts[windowIndex]);
    const opening = subject.opening[windowIndex] ? " (opening list)" : "";
    labelSlider(windowSlider, `words ${firstWord}–${lastWord}${opening}`);
  }

  function showScores(layer, windowIndex) {
    for (const radio of form.elements.view) {
      const view = subject.views[radio.value];
      const scores = view ? [view.alignment[layer][windowIndex], view.chance[windowIndex], view.chance99[windowIndex]] : [];
      byId(`${radio.value}-scores`).querySelectorAll("td").forEach((cell, column) => {
        cell.textContent = scores[column]?.toFixed(2) ?? "–";
      });
      radio.disabled = !view;
    }
  }

  function showRemarks(layer, windowIndex, missingWords) {
    const wordCount = subject.labels.length;
    const ownWordView = subject.views.own;
    const remarks = [];
    if (subject.opening[windowIndex]) {
      remarks.push("This window is the opening list, which names each word once before the walk begins.");
    }
    if (!ownWordView) {
      remarks.push("These records hold no own-word states.");
    } else if (ownWordView.alignment[layer][windowIndex] === null) {
      remarks.push("This window cannot tell a word’s own part from the previous word’s.");
    }
    if (missingWords > 0 && missingWords < wordCount) {
      remarks.push(`Not drawn: ${withCommas(missingWords)} of ${withCommas(wordCount)} words, which this window lacks.`);
    }
    if (subject.edgeCount > subject.edges.length) {
      remarks.push(`The ${withCommas(subject.edgeCount)} edges are too many to draw.`);
    }
    byId("remarks").textContent = remarks.join(" ");
  }

  // Return the index of the window that ends nearest to this number of words, on a log scale.
  function nearestWindow(context) {
    const distances = subject.contexts.map((stop) => Math.abs(Math.log(stop / context)));
    return distances.indexOf(Math.min(...distances));
  }

  function setControls() {
    byId("subject-value").textContent = subject.subject;
    layerSlider.max = subject.layers.length - 1;
    layerSlider.value = choices.depth === undefined ? subject.scored : Math.round(choices.depth * layerSlider.max);
    windowSlider.max = subject.contexts.length - 1;
    windowSlider.value = nearestWindow(choices.context ?? subject.contexts.at(-1));
    wordsCheckbox.checked = choices.words ?? subject.labels.length <= MAX_LABELS;
    form.elements.view.value = Object.hasOwn(subject.views, choices.view) ? choices.view : "whole";
  }

  // Set both the controls and the drawing from `choices`, so that they cannot disagree.
  function update() {
    const chosenIndex = subjects.findIndex((candidate) => candidate.subject === choices.subject);
    subjectMenu.selectedIndex = Math.max(0, chosenIndex);
    if (subject !== subjects[subjectMenu.selectedIndex]) {
      subject = subjects[subjectMenu.selectedIndex];
      createElements();
    }
    setControls();

    const layer = layerSlider.valueAsNumber, windowIndex = windowSlider.valueAsNumber;
    const targets = targetPositions(layer, windowIndex);
    labelSliders(layer, windowIndex);
    showScores(layer, windowIndex);
    showRemarks(layer, windowIndex, targets.filter((target) => target === null).length);
    drawing.classList.toggle("wordless", !wordsCheckbox.checked);
    animateTo(targets);
  }

  form.addEventListener("input", ({ target }) => {
    if (target === subjectMenu) choices.subject = subjects[subjectMenu.selectedIndex].subject;
    else if (target === layerSlider) choices.depth = layerSlider.value / layerSlider.max;
    else if (target === windowSlider) choices.context = subject.contexts[windowSlider.value];
    else if (target === wordsCheckbox) choices.words = wordsCheckbox.checked;
    else choices.view = form.elements.view.value;
    update();
  });
  // The choices are in the URL, to be shared. They are in the history too, for after other links.
  form.addEventListener("change", () => {
    history.replaceState({ choices }, "", `${VIEW_PREFIX}${new URLSearchParams(choices)}`);
  });

  function readUrl() {
    if (!location.hash.startsWith(VIEW_PREFIX)) return history.replaceState({ choices }, "");
    for (const [name, text] of new URLSearchParams(location.hash.slice(VIEW_PREFIX.length))) {
      if (name === "subject" || name === "view") choices[name] = text;
      else if (name === "words") choices.words = text === "true";
      else if ((name === "depth" && text >= 0) || (name === "context" && text > 0)) choices[name] = Number(text);
    }
    update();
    byId("explorer").scrollIntoView();
  }
  addEventListener("hashchange", readUrl);

  subjectMenu.append(...subjects.map((candidate) => new Option(candidate.subject)));
  form.parentElement.hidden = false;
  update();
  readUrl();
}

const explorerSubjects = [...document.querySelectorAll(".frames")].map((script) => JSON.parse(script.textContent));
if (explorerSubjects.length) startExplorer(explorerSubjects);
