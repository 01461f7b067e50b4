// The chosen crack: its photograph, its figures and its review.
const PHOTO_HEIGHT_PX = 260;

function factsOf(crack) {
  if (crack.length_m == null) {
    return {"Length": `${figure(crack.length_px, 0)} px`, "Width": `${figure(crack.mean_width_px, 1)} px`,
      "Confidence": figure(crack.confidence, 2)};
  }
  const doubt = crack.width_resolved ? "" : "; too fine to measure well";
  return {
    "Length": `${figure(crack.length_m, 3)} m` + (crack.area_m2 ? `, over ${figure(crack.area_m2, 3)} m²` : ""),
    "Width": `${figure(crack.mean_width_mm, 1)} mm, up to ${figure(crack.max_width_mm, 1)} mm${doubt}`,
    "Place": crack.latitude == null ? `x ${figure(crack.x_m, 2)} m, y ${figure(crack.y_m, 2)} m` :
      `${crack.latitude.toFixed(6)}, ${crack.longitude.toFixed(6)} ± ${figure(crack.position_error_m, 2)} m`,
    "Section": crack.section ? sectionLink(crack.section) : "none",
    "Confidence": figure(crack.confidence, 2),
  };
}

function sectionLink(number) {
  const link = element("button", {className: "link"}, `${number} (${sectionByNumber.get(number).condition ?? "not rated"})`);
  link.dataset.section = number;
  return link;
}

function showDetail(crack) {
  $("#hint").hidden = !($("#chosen").hidden = false);
  $("#crack-title").textContent = `Crack ${crack.id}`;
  $("#facts").replaceChildren(...Object.entries(factsOf(crack))
    .flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]));
  for (const verdict of ["accepted", "rejected"]) $(`#${verdict}`).ariaPressed = crack.verdict === verdict;
  $("#retype").value = crack.type ?? "";
  $("#retype").options[0].hidden = Boolean(crack.found_type);
  $("#note").value = crack.note ?? "";
  $("#to-map").hidden = !crack.box;
}

let photoTurn;
async function showPhoto(crack) {
  const turn = photoTurn = Symbol();
  const [jpeg, mask, pixelM] = (crack.photo && (await loadPack(crack.photo))?.[crack.id]) ?? [];
  const image = jpeg && await decoded("jpeg", jpeg);
  if (turn !== photoTurn) return;
  $("#with-mask").disabled = !mask;
  if (!image) return $("#photo").replaceChildren(element("p", {className: "soft"}, "It has no photograph."));
  const frame = element("div", {className: "frame"}, Object.assign(image, {alt: `Crack ${crack.id}`}));
  const whole = element("figure", {}, frame);
  whole.style.maxWidth = `${PHOTO_HEIGHT_PX * image.naturalWidth / image.naturalHeight}px`;
  if (mask && $("#with-mask").checked) {
    frame.appendChild(element("div", {className: "mask"})).style.setProperty("--mask", `url(data:image/png;base64,${mask})`);
  }
  if (pixelM) {
    const acrossM = pixelM * image.naturalWidth, metres = roundLength(acrossM / 2);
    whole.appendChild(element("div", {className: "ruler"}, lengthText(metres))).style.width = `${100 * metres / acrossM}%`;
  }
  $("#photo").replaceChildren(whole);
}
