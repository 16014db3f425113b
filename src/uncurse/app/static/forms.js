// Every form posts its fields to `data-post`, its own or its button's. The reply is one of:
// { goto }, an address to open; { html }, for the element that `data-target` names; or a file to save.
import { enliven } from "./page.js";
import { ask, base, model, recalled, remember, upload } from "./server.js";

const newest = new Map(); // by lane, the question whose answer is still wanted
const releases = new Map();

async function fieldsOf(form) {
  if ("withEdits" in form.dataset) return recalled("edits") ?? {};
  const fields = {};
  for (const control of [...form.elements].filter((each) => each.name)) {
    if (control.type === "checkbox") (fields[control.name] ??= []).push(...(control.checked ? [control.value] : []));
    else if (control.type !== "file") fields[control.name] = control.value;
    else if (control.files.length) fields[control.name] = await upload(control.files[0]);
  }
  return fields;
}

// Swaps the content, and keeps the focus, what is being typed and whatever was unfolded.
export async function fill(target, html) {
  const focused = target.contains(document.activeElement) && document.activeElement;
  const unfolded = [...target.querySelectorAll("details[id][open]")].map((details) => details.id);
  releases.get(target)?.();
  target.innerHTML = html;
  for (const id of unfolded) document.getElementById(id)?.setAttribute("open", "");
  const again = focused && target.querySelector(focused.id ? `#${focused.id}` : `[name="${focused.name}"]:not([type=hidden])`);
  if (again && focused.type === "text" && focused.value !== focused.defaultValue) again.value = focused.value;
  if (again) again.focus();
  if (!target.querySelector(".panel")) return;
  await import("./vega.js").catch(() => Promise.reject(new Error("The chart library could not be loaded.")));
  releases.set(target, enliven(target));
}

function save({ file, name }) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

async function post(form, control) {
  const { post: address, confirm: question } = { ...form.dataset, ...control?.dataset };
  if (!address || (question && !confirm(question))) return;
  const lane = address.replaceAll("/", "-");
  const mine = Symbol();
  newest.set(lane, mine);
  form.querySelector(".trouble").textContent = "";
  form.setAttribute("aria-busy", "true");
  try {
    const changed = form.id === "roles" ? { changed: control?.id ?? "" } : {};
    const reply = await ask(address, { ...(await fieldsOf(form)), ...changed }, lane);
    if (newest.get(lane) !== mine) return;
    if (reply.goto) location["atOnce" in form.dataset && !model ? "replace" : "assign"](base + reply.goto);
    else if (reply.file) save(reply);
    else await fill(document.getElementById(form.dataset.target), reply.html);
  } catch (error) {
    if (newest.get(lane) !== mine) return;
    form.querySelector(".trouble").textContent = error.message;
    if (form.dataset.target !== form.id && !control?.dataset.post) document.getElementById(form.dataset.target)?.replaceChildren();
    if (control?.type === "file") control.value = ""; // so that the same file, once corrected, can be chosen again
  }
  form.removeAttribute("aria-busy");
}

addEventListener("submit", (event) => {
  event.preventDefault();
  post(event.target, event.submitter);
});
addEventListener("change", ({ target }) => target.form && "onChange" in target.form.dataset && post(target.form, target));
addEventListener("click", ({ target }) => {
  if (!target.dataset?.edits) return;
  remember("edits", JSON.parse(target.dataset.edits));
  location.assign(`${base}${model}/what-if`);
});

const drop = document.querySelector(".drop input");
if (drop) {
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    event.preventDefault();
    drop.files = event.dataTransfer.files;
    if (drop.files.length) post(drop.form, drop);
  });
}
for (const box of document.querySelectorAll("[data-ticks-tests] [type=checkbox]")) {
  box.checked = recalled("test")?.includes(box.value);
}
for (const form of document.querySelectorAll("[data-at-once]")) post(form);
