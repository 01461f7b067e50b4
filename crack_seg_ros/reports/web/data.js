// The survey's records, and the packs of pictures and lines that are loaded when needed.
const $ = selector => document.querySelector(selector);
const DATA = JSON.parse($("#data").textContent);
const records = ({columns, rows}) =>
  rows.map(row => Object.fromEntries(columns.map((name, index) => [name, row[index]])));
const CRACKS = records(DATA.cracks), SECTIONS = records(DATA.sections);
const crackById = new Map(CRACKS.map(crack => [crack.id, crack]));
const sectionByNumber = new Map(SECTIONS.map(section => [section.section, section]));
const CONDITIONS = Object.keys(PALETTE.sections);
const conditionColour = section => PALETTE.sections[section.condition ?? ""];

/** Text is only ever added as text nodes. */
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const figure = (value, decimals) => value == null ? "" :
  value.toFixed(decimals).replace(/^\d+/, whole => whole.replace(/\B(?=(\d{3})+$)/g, ","));

/** Returns `make`, remembering its latest results by their first argument. */
function remembering(limit, make) {
  const kept = new Map();
  return (key, ...rest) => {
    const value = kept.get(key) ?? make(key, ...rest);
    kept.delete(key);
    kept.set(key, value);
    if (kept.size > limit) kept.delete(kept.keys().next().value);
    return value;
  };
}

const arrivedPacks = new Map();
window.receivePack = (name, content) => arrivedPacks.set(name, content);

/** Resolves to a pack's content, or to null if its file has gone. */
const loadPack = remembering(200, async name => {
  const embedded = document.getElementById(`pack-${name}`);
  if (embedded) return JSON.parse(embedded.textContent);
  const script = element("script", {src: `${DATA.packFolder}/${name}.js`});
  await new Promise(resolve => {
    script.onload = script.onerror = resolve;
    document.head.append(script);
  });
  script.remove();
  const content = arrivedPacks.get(name) ?? null;
  arrivedPacks.delete(name);
  if (!content && !$("#missing")) {
    const text = `Pictures are missing. Reload the page, and keep the folder ${DATA.packFolder} beside it.`;
    $("header").append(element("p", {id: "missing", className: "notice"}, text));
  }
  return content;
});

// Places are stored as whole units east and north of an origin. A box is [west, south, east, north].
const [ORIGIN_LNG, ORIGIN_LAT] = DATA.origin ?? [0, 0];
const toLatLng = (x, y) => L.latLng(ORIGIN_LAT + y * DATA.unitDeg, ORIGIN_LNG + x * DATA.unitDeg);
const toLatLngs = flat => Array.from({length: flat.length / 2}, (_, i) => toLatLng(flat[2 * i], flat[2 * i + 1]));
const toBox = bounds => [bounds.getSouthWest(), bounds.getNorthEast()]
  .flatMap(({lat, lng}) => [(lng - ORIGIN_LNG) / DATA.unitDeg, (lat - ORIGIN_LAT) / DATA.unitDeg]);
const overlap = (a, b) => a[0] <= b[2] && b[0] <= a[2] && a[1] <= b[3] && b[1] <= a[3];
const metresPerPixel = zoom => 40075017 / 256 * Math.cos(ORIGIN_LAT * Math.PI / 180) / 2 ** zoom;

function boxAround(flat) {
  const box = [Infinity, Infinity, -Infinity, -Infinity];
  flat.forEach((value, index) => {
    const axis = index % 2;
    box[axis] = Math.min(box[axis], value);
    box[axis + 2] = Math.max(box[axis + 2], value);
  });
  return box;
}
