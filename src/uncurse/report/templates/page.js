// Draws the charts of a document, and works its slider. The planner imports this, and a page holds it.
const dataOf = (element) => JSON.parse(element.querySelector(":scope > script").textContent);
const theme = JSON.parse(document.getElementById("theme").textContent);
const ruler = document.createElement("canvas").getContext("2d");
const LABEL_ROOM = 0.33; // of a panel's width
const LINE = 17;

function lengthOf(text, size, weight = 400) {
  ruler.font = `${weight} ${size}px ${theme.font}`;
  return ruler.measureText(text).width;
}

function wrapped(text, fits) {
  const lines = [];
  for (const word of text.trim().split(" ")) {
    if (lines.length && fits(`${lines.at(-1)} ${word}`)) lines.push(`${lines.pop()} ${word}`);
    else lines.push(word);
  }
  return lines.map((line) => `${line} `);
}

// A name that is too long keeps its start, and then goes on from where it differs from those most like it.
function shortened(name, names, fits) {
  if (fits(name)) return name;
  const shared = (other) => [...name].findIndex((letter, at) => letter !== [...other][at]);
  const letters = [...name];
  const own = Math.max(0, ...names.map(shared));
  const cut = (start, from) => {
    for (let end = letters.length; ; end--) {
      const text = start + letters.slice(from, end).join("") + (end < letters.length ? "…" : "");
      if (fits(text) || end <= from + 1) return { text, end };
    }
  };
  const plain = cut("", 0);
  return plain.end > own + 2 ? plain.text : cut(`${letters.slice(0, 10).join("")}…`, Math.max(own - 8, 10)).text;
}

// The specification for one width: titles wrap, and row labels with no room at the side go above their rows.
function fitted(original, width) {
  const spec = structuredClone(original);
  const axes = (name) => spec.layer.map((layer) => layer.encoding[name]).filter((channel) => channel?.axis);
  const rowAxes = axes("y").filter((channel) => channel.type === "ordinal");
  const rows = rowAxes.length ? spec.layer.flatMap((layer) => layer.data.values.map((mark) => mark.y)) : [];
  const keys = [...new Set(rows.filter(Boolean))];
  const names = keys.map((key) => key.slice(4));
  const size = theme.axisYDiscrete.labelFontSize;
  let side = rowAxes.length ? Math.max(...names.map((name) => lengthOf(name, size))) + 12 : 64;
  if (rowAxes.length && side > LABEL_ROOM * width) {
    side = 0;
    spec.height += LINE * keys.length;
    const labels = names.map((name) => shortened(name, names, (text) => lengthOf(text, size) < width - 16));
    spec.params = [...spec.params, { name: "rowKeys", value: keys }, { name: "rowLabels", value: labels }];
    for (const { mark } of spec.layer) if (mark.y < 0) mark.y -= 8; // the name of a threshold, over the first label
    const labelOffset = 3 - spec.height / keys.length / 2;
    const above = { labelAlign: "left", labelPadding: 0, labelOffset, zindex: 1 };
    for (const { axis } of rowAxes) Object.assign(axis, above, { labelExpr: "rowLabels[indexof(rowKeys, datum.value)]" });
  }
  for (const [name, room] of [["x", width - side - 16], ["y", spec.height + 20]]) {
    for (const { axis } of axes(name).filter((channel) => channel.axis.title)) {
      axis.title = wrapped(axis.title, (text) => lengthOf(text, theme.axis.titleFontSize) < room);
    }
  }
  if (spec.title) {
    const fits = (text) => lengthOf(text, theme.title.fontSize, theme.title.fontWeight) < width - side - 16;
    spec.title = { text: wrapped(spec.title.text, fits), limit: width - side };
  }
  return { ...spec, width, autosize: { type: "fit-x", contains: "padding" } };
}

// Each panel is drawn at its real width, so that its text stays legible on a phone.
async function draw(panel) {
  const width = panel.element.clientWidth;
  if (!width || width === panel.width) return;
  panel.width = width;
  panel.chart?.finalize();
  const config = { ...theme, axisYDiscrete: { ...theme.axisYDiscrete, labelLimit: width } };
  const canvas = panel.element.appendChild(document.createElement("div"));
  const options = { mode: "vega-lite", renderer: "svg", actions: false, config };
  panel.chart = await vegaEmbed(canvas, fitted(panel.spec, width), options);
  panel.element.replaceChildren(canvas);
}

// Returns what moves the charts' mark to the slider's budget.
function slide(slider, panels) {
  const stops = dataOf(slider);
  const handle = slider.querySelector("input");
  const home = slider.querySelector("button");

  function markBudget() {
    for (const { element, chart } of panels) {
      if (slider.contains(element)) chart?.view.signal("budget", stops[handle.value].budget).runAsync();
    }
  }

  function showStop() {
    const stop = stops[handle.value];
    slider.querySelectorAll(".tiles > div").forEach((tile, at) => {
      for (const [part, text] of Object.entries(stop.figures[at])) tile.querySelector(`.${part}`).textContent = text;
    });
    slider.querySelectorAll(".split tbody tr").forEach((row, at) => {
      row.querySelector(".spend").textContent = stop.rows[at].spend;
      row.querySelector(".change").textContent = stop.rows[at].change;
      row.querySelector(".bar span").style.width = `${stop.rows[at].width}%`;
    });
    handle.setAttribute("aria-valuetext", `${stop.figures[0].value} ${stop.figures[0].note}`);
    home.disabled = handle.value === slider.dataset.start;
    markBudget();
  }

  handle.addEventListener("input", showStop);
  home.addEventListener("click", () => {
    handle.value = slider.dataset.start;
    showStop();
  });
  showStop();
  return markBudget;
}

// Brings the document inside `root` to life, and returns what lets go of it.
export function enliven(root) {
  const panels = [...root.querySelectorAll(".panel")].map((element) => ({ element, spec: dataOf(element) }));
  const marks = [...root.querySelectorAll(".slider")].map((slider) => slide(slider, panels));
  let drawing = Promise.resolve();

  async function drawAll() {
    await Promise.all(panels.map(draw));
    for (const mark of marks) mark();
    root.dataset.drawn = "";
  }

  const redraw = () => (drawing = drawing.then(drawAll));
  const sizes = new ResizeObserver(() => setTimeout(redraw));
  sizes.observe(root);
  delete root.dataset.drawn;
  redraw();
  return () => {
    sizes.disconnect();
    for (const panel of panels) panel.chart?.finalize();
  };
}

// Paper cannot be unfolded, so it gets the folded tables that are short enough.
addEventListener("beforeprint", () => {
  for (const folded of document.querySelectorAll("details")) folded.open ||= folded.querySelectorAll("tr").length <= 60;
});
