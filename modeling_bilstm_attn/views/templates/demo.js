// The body of a function, to which Gradio passes the page's `element`.
const find = (selector) => element.querySelector(selector);
const form = find("form"), fields = form.elements, amended = find("#amended");
const DRAFT = "bilstm-attn-draft";
const TYPING_PAUSE = 250; // ms
const NO_ANSWER =
  "连不上服务器，或服务器正忙。正文还在，请再试一次。\nThe server is out of reach or busy. Your article is still here: try again.";

let asked; // what the headlines on the page were written from
let chosen; // one of them: {headline, score, amended}
let action = new AbortController();

class Refusal extends Error {}

// Gradio's HTTP API, as docs/seeing.md describes it.
async function call(name, data, signal) {
  const address = `${window.gradio_config.root}/gradio_api/call/${name}`;
  const headers = { "Content-Type": "application/json" };
  const posted = await fetch(address, { method: "POST", headers, body: JSON.stringify({ data }), signal });
  if (!posted.ok) throw new Error(posted.statusText);
  const events = await fetch(`${address}/${(await posted.json()).event_id}`, { signal });
  const [event, line] = (await events.text()).trim().split("\n").slice(-2);
  const result = JSON.parse(line.slice("data: ".length));
  if (event === "event: complete") return result[0];
  throw new Refusal(new DOMParser().parseFromString(result.error ?? NO_ANSWER, "text/html").body.textContent);
}

// Each action cancels the one before it, so the last always wins.
async function act(work) {
  action.abort();
  const { signal } = (action = new AbortController());
  find("#message").textContent = "";
  try {
    await work(signal);
  } catch (error) {
    if (signal.aborted) return;
    find("#waiting").hidden = true;
    find("#message").textContent = error instanceof Refusal ? error.message : NO_ANSWER;
    find("#message").scrollIntoView({ block: "nearest" });
  }
}

// What is no number goes as it is, and the server says why not.
function numberIn(field) {
  const text = field.value.normalize("NFKC").trim();
  return text === "" ? null : Number.isFinite(+text) ? +text : text;
}

async function write(signal) {
  find("#results").hidden = true;
  find("#waiting").hidden = false;
  const article = fields.article.value, limit = numberIn(fields.length_limit), style = fields.headline_style.value;
  const options = [limit, fields.prefix.value, style];
  const found = await call("suggestions", [article, numberIn(fields.num), ...options], signal);
  asked = { article, limit, options };
  for (const key of element.querySelectorAll(".score-key")) key.hidden = key.dataset.style !== style;
  find("#headlines").replaceChildren(...found.map(rowFor));
  find("#waiting").hidden = true;
  find("#results").hidden = false;
  find("#headlines input").click();
  find("#answer").scrollIntoView({ block: "nearest" }); // on a phone it is below the form
}

function rowFor(suggestion) {
  const row = find("template").content.cloneNode(true), percent = Math.round(100 * suggestion.score);
  row.querySelector("[lang]").textContent = suggestion.headline;
  row.querySelector(".score").textContent = `${percent || "<1"}%`;
  row.querySelector("input").onclick = () => {
    chosen = suggestion;
    amended.value = chosen.amended ?? chosen.headline;
    review(0);
  };
  return row;
}

function review(pause) {
  const headline = amended.value, length = [...headline].length, over = length > (asked.limit ?? Infinity);
  find("#count").textContent = `${length} 字 characters${over ? ` · 超过上限 over ${asked.limit}` : ""}`;
  find("#count").classList.toggle("over", over);
  find("#copy").disabled = !headline.trim();
  for (const part of ["#copied", "#faults", "#review"]) find(part).replaceChildren();
  act(async (signal) => {
    if (!headline.trim()) return;
    await new Promise((resume) => setTimeout(resume, pause));
    const { html, faults } = await call("review", [asked.article, headline, ...asked.options], signal);
    find("#review").innerHTML = html; // escaped by its template
    if (headline !== chosen.headline) find("#faults").textContent = faults.join("\n");
  });
}

async function copy() {
  let done = true;
  try {
    await navigator.clipboard.writeText(amended.value);
  } catch {
    amended.select(); // that API is only for localhost and HTTPS
    done = document.execCommand("copy");
  }
  find("#copied").textContent = done ? "已复制。Copied." : "请手动复制选中的文字。Copy the selected text yourself.";
}

// The draft outlives a reload, in this tab only. Storage may be full or forbidden; the page works without it.
function keepDraft() {
  try {
    sessionStorage.removeItem(DRAFT);
    sessionStorage.setItem(DRAFT, JSON.stringify([...new FormData(form)]));
  } catch {}
}

try {
  for (const [name, value] of JSON.parse(sessionStorage.getItem(DRAFT)) ?? []) fields[name].value = value;
} catch {}

form.oninput = keepDraft;
form.onsubmit = (event) => {
  event.preventDefault();
  act(write);
};
for (const example of element.querySelectorAll("[data-article]")) {
  example.onclick = () => {
    fields.article.value = example.dataset.article;
    keepDraft();
  };
}
amended.onbeforeinput = (event) => event.inputType !== "insertLineBreak";
amended.oninput = () => {
  if (amended.value.includes("\n")) amended.value = amended.value.replaceAll("\n", "");
  chosen.amended = amended.value;
  review(TYPING_PAUSE);
};
find("#copy").onclick = copy;
