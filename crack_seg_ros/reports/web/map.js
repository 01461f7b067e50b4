// The map. Only the cracks in view are drawn, so its speed does not depend on the survey's size.
const MAX_DRAWN_CRACKS = 1500, NEAR_M_PER_PX = 0.06, CRACKS_M_PER_PX = 0.3;

class SurveyMap {
  constructor(onCrack, onSection) {
    const maxZoom = Math.ceil(Math.log2(metresPerPixel(0) / DATA.cellM)) + 2;
    const renderer = L.canvas({tolerance: 6});
    this.map = L.map("map", {renderer, maxZoom, zoomSnap: 0.25, fadeAnimation: false});
    this.onCrack = onCrack;
    this.listed = [];
    this.drawn = new Map();
    this.outlines = new Map(SECTIONS.map((section, index) => [section.section,
      L.polygon(DATA.outlines[index].map(toLatLngs), {color: conditionColour(section)})
        .on("click", () => this.isNear || onSection(section))
        .bindTooltip(`Section ${section.section}: ${section.condition ?? "not rated"}`, {sticky: true})]));
    const plain = {interactive: false};
    const route = L.polyline(DATA.route.map(toLatLngs), {...plain, color: PALETTE.route[""], weight: 1.5, dashArray: "5 7"});
    const hatched = {fillColor: hatching(), fillOpacity: 1};
    const veil = why => why in PALETTE.seen ? {fillColor: PALETTE.seen[why], fillOpacity: 0.55} : hatched;
    const unjudged = DATA.unjudged.map(([why, rings]) => L.polygon(rings.map(toLatLngs), {...plain, ...veil(why), stroke: false}));
    // From far off they overlap, and the worst must show.
    const rank = section => CONDITIONS.indexOf(section.condition ?? "fair");
    const worstLast = [...SECTIONS].sort((a, b) => rank(a) - rank(b));
    this.cracks = L.featureGroup();
    this.sections = L.featureGroup(worstLast.map(section => this.outlines.get(section.section)));
    const layers = {
      "Road picture": new Mosaic({maxZoom, zIndex: 2}),
      "Not judged": L.featureGroup(unjudged),
      "Sections": this.sections, "Route": route, "Cracks": this.cracks,
    };
    const judged = SECTIONS.filter(section => section.area_m2).map(s => this.outlines.get(s.section));
    this.whole = L.featureGroup([route, ...judged]).getBounds();
    if (!this.whole.isValid()) this.whole = L.latLngBounds([toLatLng(0, 0)]);
    this.showAll();
    Object.values(layers).forEach(layer => layer.addTo(this.map));
    if (DATA.origin) {
      layers["OpenStreetMap (online)"] = L.tileLayer("https://tile.openstreetmap.org/{z}/{x}/{y}.png",
        {maxZoom, maxNativeZoom: 19, zIndex: 1, attribution: "© OpenStreetMap contributors"});
    }
    this.addControls(layers);
    this.map.on("moveend", () => this.update()).on("overlayadd", () => this.cracks.bringToFront());
  }

  addControls(layers) {
    const add = (position, content) => Object.assign(L.control({position}), {onAdd: () => content}).addTo(this.map);
    const all = element("a", {href: "#", role: "button", title: "Show all", className: "all"}, "All");
    L.DomEvent.on(all, "click", event => (L.DomEvent.stop(event), this.showAll()));
    add("topleft", element("div", {className: "leaflet-bar"}, all));
    add("bottomright", element("div", {className: "north"}, DATA.origin ? "▲\nN" : "▲ y   ▶ x"));
    L.control.layers(null, layers).addTo(this.map);
    // Leaflet's own scale goes no finer than a metre.
    const Scale = L.Control.Scale.extend({
      _updateMetric(metres) {
        const round = roundLength(metres);
        this._updateScale(this._mScale, lengthText(round), round / metres);
      },
    });
    new Scale({imperial: false, maxWidth: 130}).addTo(this.map);
    this.map.attributionControl.setPrefix("Leaflet");
  }

  showAll() {
    this.map.fitBounds(this.whole, {animate: false, padding: [24, 24], maxZoom: this.map.getMaxZoom() - 3});
  }

  showCrack(crack) {
    if (crack.box) this.map.fitBounds(toLatLngs(crack.box), {animate: false, padding: [60, 60], maxZoom: this.map.getMaxZoom() - 2});
  }

  showSection(section) {
    const bounds = this.outlines.get(section.section).getBounds();
    if (bounds.isValid()) this.map.fitBounds(bounds, {animate: false, padding: [24, 24]});
  }

  /** May take new `listed` cracks to draw, or a new `chosen` one. */
  async update(changes = {}) {
    Object.assign(this, changes);
    const scale = metresPerPixel(this.map.getZoom()), isNear = scale < NEAR_M_PER_PX;
    if (isNear !== this.isNear) this.sections.setStyle(isNear ? {weight: 3, fillOpacity: 0} : {weight: 7, fillOpacity: 0.7});
    this.isNear = isNear;
    const view = toBox(this.map.getBounds().pad(0.2)), turn = this.turn = Symbol();
    let wanted = scale < CRACKS_M_PER_PX ? this.listed.filter(crack => crack.box && overlap(crack.box, view)) : [];
    wanted = wanted.sort((a, b) => b.length_m - a.length_m).slice(0, MAX_DRAWN_CRACKS);
    wanted = new Set(this.chosen?.box ? [...wanted, this.chosen] : wanted);
    const packs = await Promise.all([...wanted].map(crack => loadPack(crack.lines)));
    if (turn !== this.turn) return;
    for (const [crack, line] of this.drawn) {
      if (!wanted.has(crack)) this.cracks.removeLayer(line), this.drawn.delete(crack);
    }
    [...wanted].forEach((crack, index) => packs[index] && this.draw(crack, packs[index][crack.id]));
  }

  draw(crack, lines) {
    if (!this.drawn.has(crack)) {
      const line = L.polyline(lines.map(toLatLngs)).on("click", () => this.onCrack(crack));
      this.drawn.set(crack, line.bindTooltip(`Crack ${crack.id}`, {sticky: true}).addTo(this.cracks));
    }
    const color = crack.verdict === "rejected" ? PALETTE.sections[""] : PALETTE.cracks[crack.width_class];
    this.drawn.get(crack).setStyle({color, weight: crack === this.chosen ? 4 : 2});
  }

  prepareToPrint() {
    const {x, y} = this.map.getSize(), paper = {width: 680, height: 520};
    const sizes = {"--width": `${x}px`, "--height": `${y}px`, "--shrink": Math.min(paper.width / x, paper.height / y)};
    Object.entries(sizes).forEach(size => $("#map").style.setProperty(...size));
  }
}

function hatching() {
  const context = element("canvas", {width: 8, height: 8}).getContext("2d");
  context.fillStyle = "#e3e7ecb0";
  context.fillRect(0, 0, 8, 8);
  context.strokeStyle = PALETTE.seen[""];
  context.stroke(new Path2D("M-2 2L2 -2M0 8L8 0M6 10L10 6"));
  return context.createPattern(context.canvas, "repeat");
}

/** Returns 1, 2 or 5 times a power of ten. */
function roundLength(maxMetres) {
  const decade = 10 ** Math.floor(Math.log10(maxMetres));
  return [5, 2, 1].find(step => step * decade <= maxMetres) * decade;
}

function lengthText(metres) {
  const [unit, size] = [["km", 1000], ["m", 1], ["cm", 0.01]].find(([, size]) => metres >= size) ?? ["mm", 0.001];
  return `${+(metres / size).toPrecision(1)} ${unit}`;
}
