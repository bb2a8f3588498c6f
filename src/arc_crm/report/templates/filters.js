// Narrows the grid to the episodes of a job, with a cause, and with some text anywhere in them.

const filters = document.querySelector(".filters");
const cells = [...document.querySelectorAll("a.cell")];
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
let latest = 0;

function* textsIn(value) {
  if (typeof value === "string") yield value;
  else if (value && typeof value === "object") for (const part of Object.values(value)) yield* textsIn(part);
}

// The packs are unpacked for each search and not kept, since a large report's would fill the memory.
async function idsWith(wanted, packs, isStale) {
  const found = new Set();
  for (const pack of packs) {
    if (isStale()) break;
    const { episodes, texts } = await unpack(pack);
    const has = (text) => plain(text).includes(wanted);
    const hits = texts.map(has);
    for (const [id, episode] of Object.entries(episodes)) {
      const pooled = [episode.brief, ...episode.timeline.map((item) => item.result)];
      if (pooled.some((position) => hits[position]) || [...textsIn(episode)].some(has)) found.add(id);
    }
  }
  return found;
}

async function narrow() {
  const turn = ++latest;
  const { job, cause, text } = Object.fromEntries(new FormData(filters));
  const fits = (cell) => (!job || cell.closest("tr").dataset.job === job) && (!cause || cell.dataset.causes.split(" ").includes(cause));
  let kept = cells.filter(fits);
  if (text.trim()) {
    filters.querySelector("output").value = "Searching…";
    const found = await idsWith(plain(text.trim()), new Set(kept.map((cell) => packOf.get(cell.id))), () => turn !== latest);
    kept = kept.filter((cell) => found.has(cell.id));
  }
  if (turn !== latest) return;
  const shown = new Set(kept);
  for (const cell of cells) cell.classList.toggle("left-out", !shown.has(cell));
  for (const row of document.querySelectorAll("tr[data-job]")) row.hidden = !row.querySelector("a.cell:not(.left-out)");
  filters.querySelector("output").value = `${kept.length.toLocaleString("en")} of ${cells.length.toLocaleString("en")} episodes`;
}

filters.hidden = false;
filters.addEventListener("input", narrow);
filters.addEventListener("submit", (event) => event.preventDefault());
