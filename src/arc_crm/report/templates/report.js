"use strict";
// Opens an episode from its pack. Text enters the page only as text nodes, so an agent's words are never markup.

const dialog = document.querySelector("dialog");
const grades = JSON.parse(dialog.dataset.grades);
const packOf = new Map();
for (const pack of document.querySelectorAll("script[data-episodes]")) {
  for (const id of JSON.parse(pack.dataset.episodes)) packOf.set(id, pack);
}
const SPEAKERS = { reasoning: "Reasoning", text: "Agent", notice: "Notice to the agent", incident: "Request" };
const MOST_SHOWN = 1500;
const MOST_BESIDE = 12;

function make(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.flat().filter(Boolean));
  return node;
}

function button(className, label, action) {
  const node = make("button", className, label);
  node.addEventListener("click", action);
  return node;
}

// Its content is built when it is first opened.
function folded(className, summary, content) {
  const node = make("details", className, make("summary", "", summary));
  node.addEventListener("toggle", () => node.append(make("div", "", content())), { once: true });
  return node;
}

// Lays JSON out without parsing its numbers, so that what is shown is what was sent.
function indented(text) {
  try {
    if (typeof JSON.parse(text) !== "object") return text;
  } catch {
    return text;
  }
  let depth = 0;
  const newline = () => "\n" + "  ".repeat(Math.min(depth, 20));
  return text.replace(/"(?:[^"\\]|\\.)*"|\{\}|\[\]|[{}[\],:]|\s+/g, (token) => {
    if (token[0] === '"') return `"${JSON.parse(token).replaceAll("\n", newline() + "  ")}"`;
    if (token === "{" || token === "[") return depth++, token + newline();
    if (token === "}" || token === "]") return depth--, newline() + token;
    if (token === ",") return token + newline();
    return token === ":" ? ": " : token.trim();
  });
}

function showCall(pane, step) {
  pane.querySelector(".current")?.classList.remove("current");
  const call = pane.querySelector(`[data-step="${step}"]`);
  call.classList.add("current");
  call.open = true;
  call.firstChild.focus({ preventScroll: true });
  call.scrollIntoView();
}

function withCalls({ text, steps, records = [] }) {
  const show = (step) => (event) => showCall(event.target.closest(".pane"), step);
  const links = steps.map((step) => [" ", button("link", `call ${step}`, show(step))]);
  return make("p", "", text, ...links, ...records.map((record) => make("small", "record", record)));
}

function callView(call, texts) {
  const summary = [
    make("span", "step", call.step ? String(call.step) : "–"),
    make("b", "", call.tool),
    call.code && make("i", "tag fail", call.code),
    make("code", "", call.arguments.slice(0, 200)),
  ];
  const node = folded(call.writes ? "call writes" : "call", summary, () => [
    !call.step && make("p", "soft", "Not in the CRM's trace, so it counts as no call."),
    ...(call.sent ? [make("h4", "", "As sent"), make("pre", "", call.sent)] : []),
    make("h4", "", "Arguments"),
    make("pre", "", indented(call.arguments)),
    make("h4", "", "Result"),
    make("pre", "", indented(texts[call.result])),
  ]);
  if (call.step) node.dataset.step = call.step;
  return node;
}

function wordsView({ kind, text }) {
  const words = make("p", "", text.slice(0, MOST_SHOWN));
  if (text.length > MOST_SHOWN) {
    const label = `Show all ${text.length.toLocaleString("en")} characters`;
    words.append("… ", button("link", label, () => (words.textContent = text)));
  }
  return make("div", `words ${kind}`, make("small", "", SPEAKERS[kind]), words);
}

function changeView(change) {
  const rows = change.columns.map(([column, before, after]) => {
    const values = make("td", "", before && make("del", "", before), " ", after && make("ins", "", after));
    return make("tr", "", make("th", "", column), values);
  });
  return make("div", "change", withCalls(change), make("table", "", rows));
}

function notebookView(notebook) {
  const lines = notebook.lines.map(([tag, line]) => make(tag, "", line));
  return make("div", "", withCalls(notebook), make("pre", "notebook", lines.length ? lines : "(empty)"));
}

function header(...children) {
  return make("header", "", make("div", "", children), button("", "Close", () => dialog.close()));
}

// Links that open the task's other episodes beside this one.
function besideLinks(id) {
  const others = [...document.getElementById(id).closest("tr").querySelectorAll("a.cell")].filter((cell) => cell.id !== id);
  const links = others.slice(0, MOST_BESIDE).map((cell) => {
    const link = make("a", "", `${cell.dataset.run}, attempt ${cell.id.split("-").pop()}`);
    link.href = `#${id}+${cell.id}`;
    return [" ", link];
  });
  return links.length && make("p", "beside", "Open side by side with:", ...links);
}

function episodeView(episode, texts, beside) {
  const text = (title, content) => content && folded("", title, () => make("pre", "", content));
  const box = (kind, title, content) => make("div", `problem ${kind}`, make("b", "", title), content);
  const { further, changes, notebooks, timeline } = episode;
  const grade = make("i", `tag ${episode.grade}`, grades[episode.grade]);
  const body = [
    beside,
    make("dl", "", episode.facts.map(([name, value]) => make("div", "", make("dt", "", name), make("dd", "", value)))),
    make("p", "marks", episode.marks.map(([text, passed]) => make("i", passed ? "tag near" : "tag fail", text))),
    episode.error && box("", "Error", make("p", "", episode.error)),
    episode.traps.length && box("trap", "Fell into a known trap", episode.traps.map(withCalls)),
    ...episode.causes.map((cause) => box("cause", cause.title, cause.problems.map(withCalls))),
    episode.detail && box("", "Why it ended", make("p", "", episode.detail)),
    further.length && folded("", `Further failed checks (${further.length})`, () => further.map(withCalls)),
    notebooks.length && folded("", "The notebook, as it changed", () => notebooks.map(notebookView)),
    text("Brief", texts[episode.brief]),
    text("System prompt", texts[episode.prompt]),
    changes.length && folded("", `Changed rows (${changes.length})`, () => changes.map(changeView)),
    text("The agent's output", episode.output),
    make("h3", "", timeline.length ? "What happened" : "The agent said and called nothing."),
    ...timeline.map((item) => (item.kind === "call" ? callView(item, texts) : wordsView(item))),
  ];
  return [header(make("h2", "", episode.title, " ", grade), make("small", "", episode.run)), make("main", "", body)];
}

function unpack(pack) {
  const bytes = Uint8Array.from(atob(pack.textContent), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const idsIn = (hash) => decodeURIComponent(hash.slice(1)).split("+").slice(0, 2);
const opensEpisodes = (hash) => idsIn(hash).every((id) => packOf.has(id));

async function paneOf(id, _, ids) {
  try {
    const { episodes, texts } = await unpack(packOf.get(id));
    return make("div", "pane", episodeView(episodes[id], texts, ids.length === 1 && besideLinks(id)));
  } catch (error) {
    return make("div", "pane", header(`This episode can't be opened. The file is damaged, or the browser is too old. ${error}`));
  }
}

async function follow() {
  const hash = location.hash;
  if (!opensEpisodes(hash)) return dialog.close();
  const panes = await Promise.all(idsIn(hash).map(paneOf));
  if (hash !== location.hash) return;
  dialog.replaceChildren(...panes);
  if (!dialog.open) dialog.showModal();
}

// An episode's address is its square in the grid. Going there by script keeps the reader's place in the page.
document.addEventListener("click", (event) => {
  if (event.target === dialog) return dialog.close();
  const link = event.target.closest("a");
  if (!link || !opensEpisodes(link.hash) || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.pushState(null, "", link.hash);
  follow();
});
dialog.addEventListener("close", () => {
  if (!dialog.open && opensEpisodes(location.hash)) history.replaceState(null, "", location.href.split("#")[0]);
});
addEventListener("popstate", follow);
follow();
