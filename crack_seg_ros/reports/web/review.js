// The reader's verdicts. The browser keeps them until they have been applied to the survey.
const REVIEWED = ["verdict", "type", "note"];
const reviewOf = crack => REVIEWED.map(name => crack[name] ?? "");
const storageKey = `crack-seg review ${location.pathname} ${JSON.stringify(DATA.about)}`;
const stored = new Map(), drafts = new Map();

function review(crack, change) {
  if (!stored.has(crack)) stored.set(crack, JSON.stringify(reviewOf(crack)));
  Object.assign(crack, change);
  if (JSON.stringify(reviewOf(crack)) === stored.get(crack)) drafts.delete(crack.id);
  else drafts.set(crack.id, Object.fromEntries(REVIEWED.map(name => [name, crack[name]])));
  $("#unsaved").hidden = !drafts.size;
  $("#unsaved b").textContent = `${drafts.size} changed.`;
}

/** A browser may refuse storage to a page on disk; the review then lasts until it is closed. */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    window.onbeforeunload = () => drafts.size > 0 || null;
  }
}

const keepDrafts = () => withStorage(storage => storage.setItem(storageKey, JSON.stringify([...drafts])));

function restoreDrafts() {
  for (const [id, change] of withStorage(storage => JSON.parse(storage.getItem(storageKey))) ?? []) {
    if (crackById.has(id)) review(crackById.get(id), change);
  }
  keepDrafts();
}

function saveReview() {
  // As in the survey's own tables, an apostrophe keeps a spreadsheet from running text.
  const cell = text => `"${text.replace(/^(?='*(\s*[=+@-]|[\t\r]))/, "'").replaceAll('"', '""')}"`;
  const lines = [...drafts.keys()].sort((a, b) => a - b).map(id => [id, ...reviewOf(crackById.get(id)).map(cell)]);
  const text = [["id", ...REVIEWED], ...lines].map(line => `${line}\r\n`).join("");
  const href = URL.createObjectURL(new Blob(["\ufeff", text], {type: "text/csv"}));
  element("a", {href, download: "review.csv"}).click();
}
