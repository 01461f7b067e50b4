// Ties the map, the two lists and the chosen crack together.
const PROFILE_BARS = 120;
const number = (key, heading, decimals) => ({key, heading, decimals});
const band = section => element("span", {className: "band"},
  element("i", {style: `background: ${conditionColour(section)}`}), section.condition ?? "not rated");

const sectionList = new List($("#sections"), "section", [
  {key: "section", heading: "Section"},
  {key: "condition", heading: "Condition", order: CONDITIONS, show: band},
  number("start_m", "From (m)", 1), number("end_m", "To (m)", 1), number("cracked_percent", "Cracked (%)", 1),
  number("judged_percent", "Judged (%)", 1), number("area_m2", "Judged (m²)", 3), number("length_m", "Cracks (m)", 3),
  number("density_m_per_m2", "Density (m/m²)", 4), number("seal_m", "Seal (m)", 3), number("alligator_m2", "Patch (m²)", 3),
  ...DATA.ownColumns.map(key => ({key, heading: key})),
]);

const inPixels = CRACKS.some(crack => crack.length_m == null), inMetres = CRACKS.some(crack => crack.length_m != null);
const crackList = new List($("#cracks"), "crack", [
  {key: "id", heading: "Crack"},
  ...inMetres ? [
    {key: "type", heading: "Type"}, number("length_m", "Length (m)", 3),
    {...number("mean_width_mm", "Width (mm)", 1), show: c => (c.width_resolved === false ? "≈ " : "") + figure(c.mean_width_mm, 1)},
    number("max_width_mm", "Widest (mm)", 1), {key: "width_class", heading: "Width class", order: Object.keys(PALETTE.cracks)},
    number("section", "Section", 0),
  ] : [],
  ...inPixels ? [number("length_px", "Length (px)", 1), number("mean_width_px", "Width (px)", 2)] : [],
  number("confidence", "Confidence", 2), {key: "verdict", heading: "Verdict"}, {key: "note", heading: "Note"},
]);

const surveyMap = $("#ground").hidden ? null : new SurveyMap(crack => chooseCrack(crack, {stay: true}), chooseSection);
const filters = $("#filters");
let chosen = null;

function applyFilters() {
  const {type, width, section, verdict, text} = Object.fromEntries(new FormData(filters));
  const words = text.trim().toLowerCase();
  const passing = CRACKS.filter(crack =>
    (verdict ? (crack.verdict || "unreviewed") === verdict : crack.verdict !== "rejected") &&
    (!type || crack.type === type) && (!width || crack.width_class === width) &&
    (!words || crack.id === +words || crack.note?.toLowerCase().includes(words)));
  crackList.show(passing.filter(crack => !section || crack.sections.includes(+section)));
  sectionList.choose(sectionByNumber.get(+section || chosen?.section));
  surveyMap?.update({listed: passing});  // The next section must not look sound.
}

function chooseCrack(crack, {stay = false} = {}) {
  chosen = crack;
  showDetail(crack);
  showPhoto(crack);
  crackList.choose(crack);
  sectionList.choose(sectionByNumber.get(crack.section));
  if (!stay) surveyMap?.showCrack(crack);
  surveyMap?.update({chosen: crack});
}

/** The list then holds that section's cracks, and the longest is shown. */
function chooseSection(section) {
  filters.elements.section.value = section.section;
  applyFilters();
  surveyMap.showSection(section);
  const longest = crackList.rows.reduce((a, b) => a?.length_m > b.length_m ? a : b, null);
  if (longest) chooseCrack(longest, {stay: true});
  sectionList.choose(section);
}

function step(by) {
  const rows = crackList.rows;
  if (rows.length) chooseCrack(rows.at((rows.indexOf(chosen) + by) % rows.length));
}

function changeReview(change) {
  review(chosen, change);
  keepDrafts();
  showDetail(chosen);
  crackList.draw();
  surveyMap?.update();
}

/** Each bar is the worst of some neighbouring sections. */
function drawProfile() {
  const along = SECTIONS.filter(s => s.start_m != null).sort((a, b) => a.start_m - b.start_m);
  if ($("#profile").hidden = along.length < 3) return;
  const each = Math.ceil(along.length / PROFILE_BARS), height = s => s.condition ? s.cracked_percent : 0;
  const worseFirst = (a, b) => height(b) - height(a) || !b.condition - !a.condition;
  const bars = Array.from({length: Math.ceil(along.length / each)},
    (_, index) => along.slice(index * each, (index + 1) * each).sort(worseFirst)[0]);
  const top = Math.max(1, ...bars.map(height));
  $("#profile").append(...bars.map(section => element("div",
    {title: `Section ${section.section}`, onclick: () => chooseSection(section)},
    element("i", {style: `height: ${100 * height(section) / top}%; background: ${conditionColour(section)}`}))));
  $("#profile-caption").textContent = `Cracked area along the road, from ${figure(along[0].start_m, 0)} to ` +
    `${figure(along.at(-1).end_m, 0)} m. The tallest bar is ${figure(top, 1)} %.`;
}

function goTo(target, focused = target) {
  target.scrollIntoView({block: "nearest"});
  focused.focus({preventScroll: true});
}

document.addEventListener("click", ({target}) => {
  const {crack, section} = target.closest("[data-crack], [data-section]")?.dataset ?? {};
  if (crack) chooseCrack(crackById.get(+crack)), goTo($("#detail"));
  if (section) chooseSection(sectionByNumber.get(+section)), goTo($("#ground"), $("#map"));
});
filters.oninput = applyFilters;
filters.onreset = () => setTimeout(applyFilters);
filters.onsubmit = event => event.preventDefault();
$("#previous").onclick = () => step(-1);
$("#next").onclick = () => step(1);
$("#with-mask").onchange = () => showPhoto(chosen);
$("#to-map").onclick = () => (surveyMap.showCrack(chosen), goTo($("#ground"), $("#map")));
$("#to-list").onclick = () => (crackList.choose(chosen), goTo($("#cracks"), $("#cracks [aria-current=true] button") ?? filters.elements.text));
for (const verdict of ["accepted", "rejected"]) {
  $(`#${verdict}`).onclick = () => changeReview({verdict: chosen.verdict === verdict ? null : verdict});
}
$("#retype").onchange = ({target}) => changeReview({type: target.value || null});
$("#note").oninput = ({target}) => changeReview({note: target.value || null});
$("#unsaved button").onclick = saveReview;
for (const [name, isPrinting] of [["beforeprint", true], ["afterprint", false]]) {
  addEventListener(name, () => {
    [sectionList, crackList].forEach(list => list.setPrinting(isPrinting));
    if (isPrinting) surveyMap?.prepareToPrint();
  });
}

restoreDrafts();
sectionList.show(SECTIONS);
drawProfile();
applyFilters();
const largest = $(".gallery button");
if (largest) chooseCrack(crackById.get(+largest.dataset.crack), {stay: true});
for (const list of [sectionList, crackList]) list.turnTo(0);
