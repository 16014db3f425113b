// The what-if screen: each edit asks for a plan, and the newest answer is the one that stays.
import { addGroup, named, nameOf, readEdits, rows, setEdits, settings, showFieldsInUse } from "./edits.js";
import "./forms.js";
import { ask, model, recalled, remember } from "./server.js";

const byId = (id) => document.getElementById(id);
const [screen, conflict, budgetSlider] = [document.querySelector("main"), byId("conflict"), byId("budget-slider")];
const forecast = byId("forecast");
const typed = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 }).format;
const SLOW = 400; // milliseconds, after which a plan is overtaken by a newer edit and not waited for
const PAUSE = 150;

let plan = null; // the last good one
let beforeTyping = null; // the last good one before the amount that is being typed
let latest = null; // the newest edit: its number, and the control that made it
let flying = null; // the question under way
let nAnswered = 0;
let pause = null; // the timer that asks for the forecast
let held = null; // the slider in the user's hand

// `goesOn` is true of a keystroke that adds to an amount.
function edited(control, goesOn = false) {
  if (!goesOn) beforeTyping = plan;
  showFieldsInUse();
  clearTimeout(pause);
  latest = { number: (latest?.number ?? 0) + 1, control, goesOn };
  screen.setAttribute("aria-busy", "true");
  if (!flying || flying.isSlow) replan();
}

// A drag makes edits faster than plans come back, so only the newest is sent when the last is answered.
async function replan() {
  const [asked, edits] = [(flying = { ...latest }), readEdits()];
  const overtaking = setTimeout(() => {
    asked.isSlow = true;
    if (latest.number > asked.number) replan();
  }, SLOW);
  const reply = await ask(`${model}/plan`, edits, "plan").catch((error) => ({ error }));
  clearTimeout(overtaking);
  const isLatest = asked.number === latest.number;
  if (flying === asked) flying = null;
  if (!flying && !isLatest && nAnswered < latest.number) replan();
  if (asked.number < nAnswered || (reply.error && !isLatest)) return;
  nAnswered = asked.number;
  if (reply.error && asked.goesOn && beforeTyping) show(beforeTyping); // on the way to 130, "13" was never meant
  if (reply.error) explain(reply.error.message, asked.control);
  else show({ ...reply, edits });
  if (!isLatest) return;
  screen.removeAttribute("aria-busy");
  if (plan && forecast) pause = setTimeout(showForecast, PAUSE, plan);
}

// A forecast takes longer than a plan, so it waits for a pause. Until then the old one is dimmed.
async function showForecast(wanted) {
  const reply = await ask(`${model}/forecast`, wanted.edits, "forecast", { isQuiet: true }).catch((error) => ({ error }));
  if (plan !== wanted) return;
  if (reply.error) forecast.textContent = `There is no forecast. ${reply.error.message}`;
  else forecast.innerHTML = reply.html;
  forecast.removeAttribute("aria-busy");
}

function explain(message, control) {
  const place = control?.isConnected && control.closest("#settings > *, .channel, .group");
  if (place && settings.contains(place)) place.after(conflict);
  else if (place) place.append(conflict);
  else byId("plan").prepend(conflict);
  conflict.textContent = message + (plan ? " The last good plan is still shown." : "");
}

function show(reply) {
  plan = reply;
  forecast?.setAttribute("aria-busy", "true");
  remember("edits", plan.edits);
  remember("test", plan.test);
  conflict.textContent = "";
  for (const [id, html] of Object.entries(plan.parts)) byId(id).innerHTML = html;
  byId("command").textContent = plan.command;
  byId("save").querySelector("[role=status]").textContent = "";
  if (!isInHand(budgetSlider)) {
    budgetSlider.dataset.reach = plan.today || plan.budget;
    budgetSlider.value = (100 * plan.budget) / budgetSlider.dataset.reach;
  }
  budgetSlider.setAttribute("aria-valuetext", typed(plan.budget));
  for (const row of rows) showRow(row, plan.rows.find(({ name }) => name === nameOf(row)));
}

const isInHand = (slider) => slider === held || (slider === latest.control && slider.dataset.reach);

function showRow(row, { spend, marks, reach, texts }) {
  const slider = row.querySelector("[type=range]");
  if (!isInHand(slider)) {
    slider.dataset.reach = reach;
    slider.value = (slider.max * spend) / reach;
  }
  slider.setAttribute("aria-valuetext", texts.spend);
  for (const [mark, amount] of Object.entries(marks)) row.style.setProperty(`--${mark}`, Math.min(amount / slider.dataset.reach, 1));
  row.querySelector(".today").hidden = marks.today === null;
  for (const cell of row.querySelectorAll("[data-text]")) cell.textContent = texts[cell.dataset.text];
}

function dragged(slider) {
  const row = slider.closest(".channel");
  if (!row) return (named(settings, "budget").value = typed((slider.value / 100) * slider.dataset.reach));
  if (!["max", "min"].includes(named(row, "rule").value)) named(row, "rule").value = "fixed";
  named(row, "amount").value = typed((slider.value / slider.max) * slider.dataset.reach);
}

// A rule that needs an amount starts from the planned one.
function ruleChosen(choice) {
  const row = choice.closest(".channel");
  const amount = named(row, "amount");
  if (["", "current"].includes(choice.value)) amount.value = "";
  else if (plan) amount.value ||= typed(plan.rows.find(({ name }) => name === nameOf(row)).spend);
}

screen.addEventListener("input", ({ target, data }) => {
  if (target.form || (target.type === "range" && !target.dataset.reach)) return;
  if (target.type === "range") dragged(target);
  else if (target.matches(".channel select")) ruleChosen(target);
  edited(target, data?.length === 1 && target.value.length > 1);
});

// The verdict's length changes with the plan, which must not move a slider from under the pointer.
screen.addEventListener("pointerdown", ({ target }) => {
  if (target.type !== "range") return;
  held = target;
  byId("summary").style.height = `${byId("summary").getBoundingClientRect().height}px`;
});
for (const end of ["pointerup", "pointercancel"]) {
  addEventListener(end, () => {
    held = null;
    byId("summary").style.height = "";
  });
}

byId("add-group").addEventListener("click", () => named(addGroup(), "name").select());
byId("groups").addEventListener("click", ({ target }) => {
  if (!target.matches("button")) return;
  target.closest(".group").remove();
  byId("add-group").focus();
  edited(null);
});
byId("reset").addEventListener("click", () => {
  setEdits({});
  edited(null);
});

byId("save").addEventListener("submit", async ({ target: form }) => {
  const scenario = { name: named(form, "name").value, edits: readEdits() };
  const [status, trouble] = [form.querySelector("[role=status]"), form.querySelector(".trouble")];
  status.textContent = trouble.textContent = "";
  try {
    const { taken } = await ask(`${model}/save`, scenario, "save");
    if (taken && !confirm("There is already a scenario of that name. Replace it?")) return;
    if (taken) await ask(`${model}/save`, { ...scenario, replace: true }, "save");
    status.textContent = "Saved under Scenarios.";
  } catch (error) {
    trouble.textContent = error.message;
  }
});

setEdits(recalled("edits") ?? {});
edited(null);
