const dataOf = (element) => JSON.parse(element.querySelector(":scope > script").textContent);
const theme = JSON.parse(document.getElementById("theme").textContent);
const panels = [...document.querySelectorAll(".panel")].map((element) => ({ element, spec: dataOf(element) }));
const slider = document.querySelector(".slider");
const stops = slider && dataOf(slider);
const handle = slider?.querySelector("input");

// Each panel is drawn at its real width, so that its text stays legible on a phone.
async function draw(panel) {
  const width = panel.element.clientWidth;
  if (!width || width === panel.width) return;
  panel.width = width;
  panel.chart?.finalize();
  const labels = { ...theme.axisYDiscrete, labelLimit: 0.33 * width };
  panel.chart = await vegaEmbed(
    panel.element.appendChild(document.createElement("div")),
    { ...panel.spec, width, autosize: { type: "fit-x", contains: "padding" } },
    { mode: "vega-lite", renderer: "svg", actions: false, config: { ...theme, axisYDiscrete: labels } },
  );
  panel.element.replaceChildren(panel.element.lastChild);
}

function markBudget() {
  for (const { element, chart } of panels) {
    if (slider?.contains(element)) chart?.view.signal("budget", stops[handle.value].budget).runAsync();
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
  handle.setAttribute("aria-valuetext", stop.figures[0].value);
  slider.querySelector("button").disabled = handle.value === slider.dataset.start;
  markBudget();
}

async function drawAll() {
  await Promise.all(panels.map(draw));
  markBudget();
  document.body.dataset.drawn = "";
}

if (slider) {
  handle.addEventListener("input", showStop);
  slider.querySelector("button").addEventListener("click", () => {
    handle.value = slider.dataset.start;
    showStop();
  });
  showStop();
}
// Paper cannot be unfolded, so it gets the folded tables that are short enough.
addEventListener("beforeprint", () => {
  for (const folded of document.querySelectorAll("details")) folded.open ||= folded.querySelectorAll("tr").length <= 60;
});
let drawing = drawAll();
addEventListener("resize", () => (drawing = drawing.then(drawAll)));
