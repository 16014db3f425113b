// Asking the server, with a progress bar and a way to cancel whatever takes a while.
export const { base, model } = document.body.dataset;
const waiting = document.getElementById("waiting");
const tab = crypto.randomUUID();
const PATIENCE = 300; // milliseconds before a wait is shown, and between looks at its progress
const slow = new Set();

async function fetched(address, options) {
  let response;
  try {
    response = await fetch(base + address, options);
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw new Error("The planner does not answer. If it was stopped, run `uncurse app` again; saved scenarios are kept.");
  }
  if (response.ok) return response;
  const isJson = response.headers.get("content-type")?.includes("json");
  throw new Error(isJson ? (await response.json()).error : await response.text());
}

function showWait({ stage, share }) {
  waiting.querySelector("label").textContent = `${stage || "Working"}…`;
  const bar = waiting.querySelector("progress");
  if (share) bar.value = share;
  else bar.removeAttribute("value");
  waiting.hidden = !slow.size;
}

async function watched(lane, send, isQuiet) {
  const job = { address: `jobs/${tab}-${lane}`, control: new AbortController() };
  const look = async () => {
    if (!slow.has(job)) {
      slow.add(job);
      showWait({});
    }
    const progress = await fetched(job.address).then((response) => response.json(), () => ({}));
    if (slow.has(job)) showWait(progress);
  };
  const timer = isQuiet ? null : setInterval(look, PATIENCE);
  try {
    return await send({ method: "POST", signal: job.control.signal, headers: { "X-Lane": `${tab}-${lane}` } });
  } catch (error) {
    throw error.name === "AbortError" ? new Error("Cancelled.") : error;
  } finally {
    clearInterval(timer);
    slow.delete(job);
    waiting.hidden = !slow.size;
  }
}

// A new question in a lane cancels the one before it. A file comes back as { file, name }.
export function ask(address, body, lane, { isQuiet = false } = {}) {
  const send = async (options) => {
    const response = await fetched(address, { ...options, body: JSON.stringify(body) });
    const name = response.headers.get("content-disposition")?.split("UTF-8''")[1];
    return name ? { file: await response.blob(), name: decodeURIComponent(name) } : response.json();
  };
  return watched(lane, send, isQuiet);
}

export function upload(file) {
  const send = async (options) => {
    const response = await fetched(`uploads?name=${encodeURIComponent(file.name)}`, { ...options, body: file });
    return (await response.json()).upload;
  };
  return watched("upload", send);
}

function cancel() {
  for (const job of slow) {
    job.control.abort();
    fetch(base + job.address, { method: "DELETE", keepalive: true }).catch(() => {});
  }
}
waiting.querySelector("button").addEventListener("click", cancel);
addEventListener("pagehide", cancel);

// What each tab remembers of a model: the edits behind the plan that it shows, and the test that it asks for.
export const recalled = (what) => JSON.parse(sessionStorage.getItem(`${model}/${what}`));
export const remember = (what, value) => sessionStorage.setItem(`${model}/${what}`, JSON.stringify(value));
