// The controls of the what-if screen, read as the server's `Edits` and set from them.
export const settings = document.getElementById("settings");
export const rows = [...document.querySelectorAll("#channels .channel")];
export const nameOf = (row) => JSON.parse(row.dataset.name);
export const named = (parent, name) => parent.querySelector(`[name=${name}]`);
const groups = document.getElementById("groups");
const controls = [...settings.querySelectorAll("[name]")];

const limitOf = (parent) => ({ rule: named(parent, "rule").value, amount: named(parent, "amount").value });

function setLimit(parent, { rule, amount }) {
  named(parent, "rule").value = rule ?? named(parent, "rule").options[0].value;
  named(parent, "amount").value = amount ?? "";
}

export function readEdits() {
  return {
    ...Object.fromEntries(controls.map((control) => [control.name, control.value])),
    channels: rows.map((row) => ({ name: nameOf(row), ...limitOf(row) })).filter((limit) => limit.rule),
    groups: [...groups.children].map((group) => ({
      name: named(group, "name").value,
      channels: [...group.querySelectorAll(":checked[type=checkbox]")].map((box) => box.value),
      ...limitOf(group),
    })),
  };
}

export function setEdits(edits) {
  for (const control of controls) control.value = edits[control.name] ?? "";
  for (const row of rows) setLimit(row, edits.channels?.find((limit) => limit.name === nameOf(row)) ?? {});
  groups.replaceChildren();
  for (const group of edits.groups ?? []) addGroup(group);
}

export function addGroup(given = {}) {
  const group = document.getElementById("group").content.firstElementChild.cloneNode(true);
  named(group, "name").value = given.name ?? `Group ${groups.children.length + 1}`;
  setLimit(group, given);
  for (const box of group.querySelectorAll("[type=checkbox]")) box.checked = given.channels?.includes(box.value);
  return groups.appendChild(group);
}

// Shows only the fields that the goal and each rule have a use for.
export function showFieldsInUse() {
  const goal = named(settings, "goal").value;
  const inUse = { budget: !goal, target: goal && goal !== "break_even", probability: goal === "response" };
  for (const [name, isUsed] of Object.entries(inUse)) settings.querySelector(`[data-field=${name}]`).hidden = !isUsed;
  for (const parent of [...rows, ...groups.children]) {
    named(parent, "amount").disabled = ["", "current"].includes(named(parent, "rule").value);
  }
}
